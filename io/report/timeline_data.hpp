// What the report draws against time, at a size that does not grow with the run.
#pragma once

#include "io/report/json.hpp"
#include "io/report/limits.hpp"

namespace weft {

// Every attempt of a small run. Of a large one, a picture of how busy each band of agents was, and the
// attempts that matter most: the failures and the critical path.
Json timeline_json(const RunRecord& run, const Limits& limits);

// CPUs and memory that were there, held and used, and the tasks done, in equal steps of time.
Json usage_json(const RunRecord& run);

// Users' names may be of any length, and the page may not.
std::string shortened(std::string_view name);

}  // namespace weft
