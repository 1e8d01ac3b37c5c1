// What the fuzzer can feed. A target may refuse its bytes with an InputError; anything else is a finding.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct FuzzTarget {
  std::string name;
  std::function<void(std::string_view bytes)> feed;
  std::function<std::string()> make_seed;  // For the formats that Weft itself writes.
};

std::vector<FuzzTarget> user_file_targets();
std::vector<FuzzTarget> user_word_targets();
std::vector<FuzzTarget> stored_file_targets();

// In a folder that lasts as long as the process.
std::string scratch_path(std::string_view name);
// Returns the path.
std::string overwrite(const std::string& path, std::string_view bytes);

// Aborts unless it holds.
void insist(bool holds, const char* what);

// Carries on after an InputError, for a target that gives the same bytes to several readers.
void attempt(const std::function<void()>& read);

}  // namespace weft
