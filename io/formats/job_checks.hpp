// Faults that show only once jobs are whole, and their items are filled in. Each throws InputError.
#pragma once

#include <span>

#include "jobs/job.hpp"

namespace weft {

// Refuses two jobs of one name, two tasks that name one output file, a {field} that there is not, and an
// item that another kind of `shell` could read as code.
void check_jobs(std::span<const Job> jobs);

}  // namespace weft
