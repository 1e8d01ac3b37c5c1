// Describes a task by what can be seen of it with no help from its owner: its arguments, item and `meta`,
// and the sizes of the files that it names. Its `env` is never looked at.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "jobs/job.hpp"
#include "jobs/predict/observation.hpp"

namespace weft {

// The size of the file at `path`, for the attribute `key`; nothing if there is none, or to spare the look.
using FileSizer = std::function<std::optional<double>(std::uint32_t key, const std::string& path)>;

// `sizer` may be empty.
Metadata describe_task(const Job& job, TaskId task, const FileSizer& sizer);

// The attribute that is the same only for the same task in another run. It comes first.
inline constexpr std::uint32_t identity_key = 1;
inline std::uint32_t identity_of(const Metadata& metadata) {
  return !metadata.empty() && metadata.front().key == identity_key ? metadata.front().value.label : 0;
}

// Nothing for a file that changed after `unchanged_since`, a Unix time: the task may have written it, and
// what it writes cannot be known beforehand.
std::optional<double> input_size(const std::string& path, Seconds unchanged_since = never);

}  // namespace weft
