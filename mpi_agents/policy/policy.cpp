#include "mpi_agents/policy/policy.hpp"

#include "mpi_agents/agent/worker.hpp"
#include "mpi_agents/policy/seat_words.hpp"

namespace weft {

PolicyWords policy_words(PolicyKind policy) {
  if (policy == PolicyKind::adaptive) return {.per_seat = SeatWords::row_count, .per_job = 1};
  return policy == PolicyKind::reserve ? PolicyWords{.per_job = 1, .per_task = 1} : PolicyWords{};
}

std::unique_ptr<Policy> make_policy(Worker& worker) {
  const PolicyKind policy = worker.context.settings.policy;
  if (is_central(policy)) return make_central(worker);
  return policy == PolicyKind::reserve ? make_reserve(worker) : make_adaptive(worker);
}

}  // namespace weft
