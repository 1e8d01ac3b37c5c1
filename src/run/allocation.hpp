// What Slurm has given to the job that this process is part of.
#pragma once

#include <cstdint>
#include <string>

#include "jobs/seconds.hpp"

namespace weft {

// 0 outside an allocation, and inside a task of Weft, which has only its tokens.
std::uint32_t allocated_nodes();
// As in the shell of `salloc`, which stays on the login host.
bool is_away_from_allocated_nodes();
// Unix time; `never` outside an allocation, or if it has no limit.
Seconds allocation_end();

// Slurm's name for this node, which is the one that users and launchers know; else the host's.
std::string node_name();

}  // namespace weft
