// The executor of --emulate, and the scaling of a run's times that goes with it.
#pragma once

#include <memory>

#include "jobs/cluster.hpp"
#include "jobs/forecast.hpp"
#include "mpi_agents/exec/process_executor.hpp"

namespace weft {

// Each attempt is a timer of its true work, over the agent's speed, times `scale`.
std::unique_ptr<Executor> make_timer_executor(Resource resource, double scale, ExecutorCallbacks callbacks);

void scale_times(JobTerms& terms, double scale);
void scale_times(Cluster& cluster, double scale);
void scale_times(Forecast& forecast, double scale);

}  // namespace weft
