// What limited a run: where the time went along its critical path, as it really ran.
#pragma once

#include <vector>

#include "io/report/run_record.hpp"
#include "io/report/steps.hpp"

namespace weft {

struct PathStep {
  const Bar* bar;
  double released = 0;  // When what it waited for had ended.
};

// Of the last launch that ran anything. The first six are seconds, and add up to that launch's length.
struct Limits {
  double startup = 0;
  double arrival = 0;    // The path's job had not arrived.
  double running = 0;    // A task of the path ran.
  double tokens = 0;     // One was ready, and the agents were full.
  double imbalance = 0;  // ... and its own agent was fuller than the others.
  double overhead = 0;   // ... and its own agent had room.

  std::size_t agents = 0;
  double utilisation = 0;
  double longest_chain = 0;  // Of measured times and arrivals: the length with unlimited agents.
  Steps demand{0, 0, 0};     // The share of the scarcest token's supply that would then be in use.
  const char* scarcest = "CPUs";
  std::vector<PathStep> path;  // In order of time.
};

Limits find_limits(const RunRecord& run);

}  // namespace weft
