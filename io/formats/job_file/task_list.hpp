// The `tasks` of one job in a job file: their arrays are expanded, and their names turned into edges.
#pragma once

#include <functional>

#include "io/formats/job_file/task_keys.hpp"

namespace weft {

// Throws LineError, or InputError for a file of items.
// With arrays, the tasks are only counted, and the function that it returns adds them; else that is empty.
std::function<void()> add_task_list(const Node& tasks, const TaskKeys& defaults, const Source& source,
                                    JobBuilder& builder);

}  // namespace weft
