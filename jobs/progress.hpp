// How far each job has come, as the journal tells it. A board is posted from this.
#pragma once

#include <cstdint>
#include <vector>

#include "jobs/records.hpp"

namespace weft {

struct TaskProgress {
  // `done` for a success that still stands, from any launch; `failed` once an attempt of this launch was
  // the last and neither succeeded nor was cancelled; else `pending`. Skipping is not applied.
  TaskState state = TaskState::pending;
  std::uint8_t losses = 0;     // Attempts of this launch whose agent died.
  std::uint16_t attempts = 0;  // Started in this launch.
  std::uint16_t failures = 0;  // Retries spent in this launch.
};

struct JobProgress {
  bool withdrawn = false;  // In this launch.
  bool flagged_late = false;
  std::vector<TaskProgress> tasks;
};

}  // namespace weft
