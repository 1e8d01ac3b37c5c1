// The stated limits on input. Past one, a reader refuses at once instead of exhausting the host.
#pragma once

#include <cstddef>

namespace weft::limits {

inline constexpr std::size_t tasks = 50'000'000;   // In all the files of one command.
inline constexpr std::size_t edges = 200'000'000;  // Likewise.
inline constexpr std::size_t jobs = 10'000'000;    // Likewise.
inline constexpr std::size_t agents = 1'000'000;
inline constexpr std::size_t retries = 10'000;
inline constexpr std::size_t tokens = 1'000'000'000;  // Of `gpus` or `io`.
inline constexpr std::size_t file_bytes = std::size_t{1} << 30;
inline constexpr std::size_t job_text_bytes = std::size_t{2} << 30;  // Also of all products together.
inline constexpr std::size_t line_bytes = std::size_t{16} << 20;
inline constexpr std::size_t name_bytes = 65'536;
inline constexpr std::size_t nesting = 64;
// Aliases may repeat this many values and bytes, plus `alias_factor` times what the file itself holds.
inline constexpr std::size_t alias_weight = 50'000'000;
inline constexpr std::size_t alias_factor = 100;

}  // namespace weft::limits
