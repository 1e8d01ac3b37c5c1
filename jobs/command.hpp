// What a task runs, with its item and fields filled in. Arrays are expanded here, one task at a time.
#pragma once

#include <string>
#include <vector>

#include "jobs/job.hpp"

namespace weft {

struct Command {
  std::vector<std::string> argv;  // Starts with a shell only where one is needed.
  std::vector<std::string> env;   // NAME=value: the task's `env`, and WEFT_ITEM_field for each field.
  std::string cwd;                // Absolute.
  std::string stdout_path;        // Absolute, or empty to capture.
  std::string stderr_path;
  std::vector<std::string> inputs;  // Absolute.
};

Command expand_command(const Job& job, TaskId task);

}  // namespace weft
