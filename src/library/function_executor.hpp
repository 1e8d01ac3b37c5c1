// The executor of a program that embeds Weft: each attempt is a call, on a worker OS thread.
#pragma once

#include <memory>

#include "mpi_agents/exec/process_executor.hpp"
#include "src/library/outline.hpp"

namespace weft {

// What an exception says is captured as the attempt's standard error. `outline` outlives the executor.
std::unique_ptr<Executor> make_function_executor(const Outline& outline, const ExecutorSettings& settings,
                                                 const ExecutorCallbacks& callbacks);

}  // namespace weft
