// How users name tasks, and how tasks are named to them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/job.hpp"

namespace weft {

// "map[7]", or "align/map[7]" where there are several jobs.
std::string task_label(std::span<const Job> jobs, TaskRef task);

// The tasks, never joins, that have this name or belong to the array of this name, with or without "JOB/" in
// front. If there are none, those that match with * and ? as wildcards; brackets are always plain text.
std::vector<TaskRef> find_tasks(std::span<const Job> jobs, std::string_view pattern);
// The same, but throws InputError if there are none.
std::vector<TaskRef> require_tasks(std::span<const Job> jobs, std::string_view pattern);

}  // namespace weft
