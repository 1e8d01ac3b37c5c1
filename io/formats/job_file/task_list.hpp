// The `tasks` of one job in a job file: their arrays are expanded, and their names turned into edges.
#pragma once

#include "io/formats/job_file/task_keys.hpp"

namespace weft {

// Throws LineError, or InputError for a file of items.
void add_task_list(const Node& tasks, const TaskKeys& defaults, const Source& source, JobBuilder& builder);

}  // namespace weft
