#include "mpi_agents/policy/policy.hpp"

namespace weft {

PolicyWords policy_words(PolicyKind /*policy*/) { return {}; }

std::unique_ptr<Policy> make_policy(Worker& worker) { return make_adaptive(worker); }

}  // namespace weft
