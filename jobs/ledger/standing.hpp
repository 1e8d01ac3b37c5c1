// What a launch inherits from those before it. It is settled once, as the launch begins, and stored with the
// jobs, so that every replay agrees and none reads a user's file.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "jobs/progress.hpp"

namespace weft {

// Why a task is to run. The numbers are stored.
enum class RunReason : std::uint8_t {
  none,  // Its success stands.
  fresh,
  unfinished,
  failed,
  definition,
  files,
  forced,
  parent,
};

struct Standing {
  std::uint64_t files_stamp = 0;  // Of its latest attempt; 0 if it has no files, or no attempt.
  std::uint64_t end_bits = 0;     // When it succeeded: the bits of a double.
  std::uint32_t since = 0;        // Attempts of launches before this one are superseded.
  std::uint32_t done_in = 0;      // The launch in which it succeeded.
  TaskProgress progress;          // Only a relaunch inherits more than `done`.
  RunReason reason = RunReason::fresh;
  std::uint8_t spare = 0;
};
static_assert(std::has_unique_object_representations_v<Standing>, "it is stored as it lies in memory");

struct Inheritance {
  std::span<const Standing> tasks;  // Empty if the job is new.
  bool submitted = false;           // It came from `weft submit`, and comes back on every resume.
  bool carried = false;             // ... as it has now.
  bool withdrawn = false;           // Before a relaunch.
  Seconds deadline_at = unstated;   // As it was first settled.
};

}  // namespace weft
