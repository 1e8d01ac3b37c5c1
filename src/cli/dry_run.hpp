// --dry-run, for `run` and `simulate`.
#pragma once

#include <vector>

#include "io/journal/launch.hpp"
#include "src/cli/run_options.hpp"

namespace weft {

// Prints the tasks that the launch would run, and why: a line for each, or one JSON object.
void print_dry_run(const RunOptions& run, std::vector<Job> jobs, const LaunchRequest& request);

}  // namespace weft
