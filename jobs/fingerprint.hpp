// How a resume recognises a task, and tells whether its success still stands.
#pragma once

#include <cstdint>
#include <vector>

#include "jobs/command.hpp"
#include "jobs/job.hpp"

namespace weft {

struct Fingerprint {
  std::uint64_t identity = 0;    // The job's name, and the task's name or, in a command list, its text.
  std::uint64_t definition = 0;  // Command, setup, env, cwd, and the parents' definitions.
};

// One per task. Reads no file.
std::vector<Fingerprint> fingerprint_tasks(const Job& job);

// The part of a definition that lies in files: size and time of the inputs, and the content of a script
// that the task runs directly. Taken as the task starts, because its parents may write them. 0 if there are
// none. Safe to call from several OS threads.
std::uint64_t stamp_files(const Command& command);
// The first of the inputs that names no file, or null.
const std::string* missing_input(const Command& command);

}  // namespace weft
