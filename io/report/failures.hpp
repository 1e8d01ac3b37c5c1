// Which tasks of a launch failed, and why.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/journal/replay.hpp"

namespace weft {

struct Failure {
  TaskRef task;
  std::string cause;                     // "exit status 1, on attempt 3"
  std::vector<std::string> error_lines;  // The last that it wrote.
};

// The first few, in file order.
std::vector<Failure> find_failures(Replay& last, std::size_t most);

// "exit status 1", "out of time after 20m00s".
std::string describe_ending(const AttemptRecord& attempt);

}  // namespace weft
