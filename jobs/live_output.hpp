// Where a running attempt's captured output can be read. The file appears within a moment of the first byte,
// only grows, and holds a prefix of what Captured will point to. It is removed when the attempt ends.
#pragma once

#include <cstdint>
#include <string>

#include "jobs/ids.hpp"

namespace weft {

// `ending` is "out" or "err".
inline std::string live_output_path(const std::string& live_folder, TaskRef task, std::uint32_t attempt,
                                    const char* ending) {
  return live_folder + '/' + std::to_string(task.job.value) + '.' + std::to_string(task.task.value) + '.' +
         std::to_string(attempt) + '.' + ending;
}

}  // namespace weft
