// Turns a query's neighbours into one figure.
#pragma once

#include <span>

#include "jobs/predict/metric.hpp"

namespace weft {

struct VoteRule {
  float sharpness = 1;     // A neighbour's vote falls as exp(-sharpness * distance).
  float stiffness = 0;     // How hard a plane through the neighbours is held to the trend; 0 fits none.
  float tolerance = 1.2F;  // In scatters: how far two neighbours' costs may differ and still agree.
};

struct Verdict {
  float log_cost = 0;
  float log_high = 0;  // Few like rows cost more.
};

// Each neighbour's cost is carried to the query along the trend. Like tasks often fall into distinct
// groups, such as those that fail at once and those that run, and a mean would match neither: the verdict
// is the centre of the group with the most votes. `neighbours` is not empty, and has the nearest first.
Verdict vote(std::span<const float> query, std::span<const Neighbour> neighbours, const Points& points,
             const Metric& metric, const VoteRule& rule);

}  // namespace weft
