// What each task is expected to cost. It changes order and placement, and never decides whether work runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/ids.hpp"
#include "jobs/seconds.hpp"

namespace weft {

struct Estimate {
  Seconds work{1};                // At speed 1. The stated `work`, if there is one; 0 for a join.
  std::int64_t memory_bytes = 0;  // What its kind has used, or 0.
  bool known = false;             // Stated or learnt, as opposed to a guess.
};

// An agent's measured speed at a type, as a multiple of its stated one.
struct LearntSpeed {
  AgentId agent;
  std::string type;
  double factor = 1;
};

struct Forecast {
  std::vector<std::vector<Estimate>> tasks;  // By job, then task.
  std::vector<LearntSpeed> speeds;           // Only those that clearly differ from 1.
};

}  // namespace weft
