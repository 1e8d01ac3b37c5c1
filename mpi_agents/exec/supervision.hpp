// Sees one attempt's processes through: collects their output, ends them when asked or out of time, and
// returns only when all are gone.
#pragma once

#include <sys/resource.h>

#include <cstddef>

#include "jobs/seconds.hpp"
#include "mpi_agents/exec/capture.hpp"
#include "mpi_agents/exec/orphanage.hpp"
#include "mpi_agents/exec/spawner.hpp"
#include "mpi_agents/exec/stop_request.hpp"

namespace weft {

struct Supervisor {
  Capture& out;
  Capture& err;
  StopRequest& stop;
  Orphanage& orphanage;
  Seconds grace;
};

struct ProcessEnd {
  int wait_status = 0;
  rusage usage{};
  StopReason stopped_for = StopReason::none;  // None if it ended by itself.
  std::size_t leftovers_ended = 0;
};

// Passes on the errors of the captures, but kills the processes first.
ProcessEnd supervise(const Supervisor& supervisor, Child child, Seconds time_limit);

}  // namespace weft
