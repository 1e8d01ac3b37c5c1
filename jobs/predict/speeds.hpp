// Tells from the errors of forecasts which agents are faster or slower than stated.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "jobs/predict/statistics.hpp"

namespace weft {

// For one kind of task: by agent, the logarithms of measured over expected time.
struct SpeedEvidence {
  std::map<std::uint32_t, Moments> overruns;
  bool stated = false;  // The expected times were stated, not drawn from these same measurements.
};

// By agent, multiples of the stated speed. Only those that chance would not explain, and that matter.
using SpeedFactors = std::map<std::uint32_t, double>;

bool speeds_differ(const SpeedFactors& a, const SpeedFactors& b);

// One for each kind. An agent that is slow at several kinds is taken to be slow at the others too.
std::vector<SpeedFactors> learn_speeds(std::span<const SpeedEvidence> kinds);

}  // namespace weft
