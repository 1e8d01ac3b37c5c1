#include "mpi_agents/region/capacity.hpp"

#include <algorithm>

namespace weft {
namespace {

// A smaller difference between two regions is not worth the looks at another board.
constexpr float least_need = 0.05F;
constexpr std::size_t extremes_passed_up = 2;

}  // namespace

std::vector<Shedding> balance(std::vector<CapacityReport>& reports) {
  std::vector<Shedding> sheddings;
  for (std::size_t pairs = reports.size(); pairs > 1; --pairs) {
    const auto [loaded, free] = std::ranges::minmax_element(reports, {}, &CapacityReport::share);
    const float need = free->share() - loaded->share();
    if (loaded->spare >= 0 || need < least_need) break;
    sheddings.push_back({loaded->region, free->region, need});
    const float moved =
        std::min(-loaded->spare, need * loaded->cpus * free->cpus / (loaded->cpus + free->cpus));
    loaded->spare += moved;
    free->spare -= moved;
  }
  std::ranges::sort(reports, {}, &CapacityReport::share);
  if (reports.size() > 2 * extremes_passed_up) {
    reports.erase(reports.begin() + extremes_passed_up, reports.end() - extremes_passed_up);
  }
  return sheddings;
}

}  // namespace weft
