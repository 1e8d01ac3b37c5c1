// Generated jobs and clusters as job and cluster files. The text is JSON, and so YAML too.
#pragma once

#include <span>
#include <string>

#include "jobs/cluster.hpp"
#include "jobs/job.hpp"

namespace weft {

// With `sleeps`, each task gets a command that sleeps for its work, so that the file can be run.
std::string generated_job_file(std::span<const Job> jobs, bool sleeps);
std::string generated_cluster_file(const Cluster& cluster);

}  // namespace weft
