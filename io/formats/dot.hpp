// Draws jobs for Graphviz, with each array as one node.
#pragma once

#include <span>
#include <string>

#include "jobs/job.hpp"

namespace weft {

// An `after_each` is labelled "each", and an `after_any` is dashed. Joins are not drawn.
std::string draw_as_dot(std::span<const Job> jobs);

}  // namespace weft
