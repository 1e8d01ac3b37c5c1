#include "mpi_agents/region/acquaintances.hpp"

#include <algorithm>

namespace weft {

Word seats_for(const Plan& plan, RegionId region, const TaskClass& kind) {
  const auto members = plan.members(region);
  Word seats = 0;
  for (std::size_t seat = 0; seat < members.size(); ++seat) {
    if (plan.can_run(kind, members[seat])) seats |= Word{1} << seat;
  }
  return seats;
}

Acquaintances::Acquaintances(const Plan& plan, RegionId own) {
  for (std::uint32_t distance = 1; distance < plan.regions.size(); distance *= 2) {
    Acquaintance one{RegionId((own + distance) % plan.regions.size()), distance, {}};
    for (const TaskClass& kind : plan.classes) one.skills.push_back(seats_for(plan, one.region, kind) != 0);
    known_.push_back(std::move(one));
  }
}

std::vector<Acquaintances::Lead> Acquaintances::leads(std::uint32_t task_class, std::uint32_t reach,
                                                      std::uint32_t round) const {
  std::vector<Lead> all;
  bool all_skilled = true;
  for (const Acquaintance& one : known_) {
    if (one.distance > reach) break;
    const Lead lead{one.region, std::min(one.distance - 1, reach - one.distance)};
    all_skilled = all_skilled && one.skills[task_class];
    if (one.skills[task_class] || lead.reach > 0) all.push_back(lead);
  }
  // A common skill needs no sweep of the whole run: one path a round finds it, and later rounds try others.
  if (all_skilled && !all.empty()) return {all[round % all.size()]};
  return all;
}

}  // namespace weft
