// A launch inside the ranks of a running program: no launcher, no keeper and no signal handlers.
#pragma once

#include "mpi_agents/mpi/session.hpp"
#include "src/library/outline.hpp"

namespace weft {

// Collective. Closes the session, unless a rank was lost.
Report run_embedded(Session session, const Outline& outline, const Choices& choices);

}  // namespace weft
