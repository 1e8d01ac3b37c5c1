// The tree of regions. Region 0 is its root, and the rest follow level by level.
#pragma once

#include <algorithm>
#include <vector>

#include "jobs/ids.hpp"

namespace weft {

inline constexpr std::uint32_t children_per_region = 8;

// Not for the root.
inline RegionId parent_region(RegionId region) { return RegionId((region - 1) / children_per_region); }

inline std::vector<RegionId> child_regions(RegionId region, std::size_t region_count) {
  std::vector<RegionId> children;
  const std::size_t first = std::size_t{region} * children_per_region + 1;
  for (std::size_t child = first; child < std::min(first + children_per_region, region_count); ++child) {
    children.emplace_back(child);
  }
  return children;
}

}  // namespace weft
