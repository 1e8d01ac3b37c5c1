// Capacity reports, which go up the tree, and the choice of who takes load from whom.
#pragma once

#include <vector>

#include "jobs/ids.hpp"

namespace weft {

struct CapacityReport {
  RegionId region;
  float cpus = 0;
  float spare = 0;  // CPUs that are idle, less those that its ready tasks ask for.

  float share() const { return spare / cpus; }
};

struct Shedding {
  RegionId from, to;
  float need = 0;  // How far apart their shares are.
};

// Pairs the regions that are furthest under the threshold with those of the largest capacity. What is left
// in `reports` are the few extremes that the level above should hear of.
std::vector<Shedding> balance(std::vector<CapacityReport>& reports);

}  // namespace weft
