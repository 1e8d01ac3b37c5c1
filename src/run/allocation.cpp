#include "src/run/allocation.hpp"

#include <cstdlib>

#include "io/journal/run_folder.hpp"
#include "mpi_agents/mpi/stack.hpp"
#include "src/run/slurm/queue.hpp"

namespace weft {

std::uint32_t allocated_nodes() {
  const char* nodes = std::getenv("SLURM_JOB_NUM_NODES");
  return nodes == nullptr || std::getenv("WEFT_TASK") != nullptr ? 0 : std::strtoul(nodes, nullptr, 10);
}

bool is_away_from_allocated_nodes() {
  return allocated_nodes() != 0 && std::getenv("SLURM_JOB_NODELIST") != nullptr &&
         std::getenv("SLURMD_NODENAME") == nullptr;
}

Seconds allocation_end() {
  const char* job = std::getenv("SLURM_JOB_ID");
  if (job == nullptr || allocated_nodes() == 0) return never;
  const char* stated = std::getenv("SLURM_JOB_END_TIME");  // Since Slurm 23.02.
  const std::string text =
      stated != nullptr ? stated : ask_slurm({"squeue", "-h", "-j", job, "-o", "%e"}).output;
  const double end = std::strtod(text.c_str(), nullptr);
  constexpr double long_ago = 1e9;  // What is smaller is no time stamp, but "NONE" or a year.
  return end > long_ago ? Seconds(end) : never;
}

std::string node_name() {
  const char* name = std::getenv("SLURMD_NODENAME");
  // MPICH gives every rank the variables of the node that it was started on.
  return name != nullptr && mpi_stack() != MpiStack::mpich ? name : this_host();
}

}  // namespace weft
