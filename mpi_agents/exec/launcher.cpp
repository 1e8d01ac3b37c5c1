#include "mpi_agents/exec/launcher.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "mpi_agents/exec/process_tree.hpp"

namespace weft {

pid_t mpi_launcher() {
  for (const std::string mark : {"OMPI_COMM_WORLD_RANK", "MPI_LOCALRANKID"}) {
    if (std::getenv(mark.c_str()) == nullptr) continue;
    // The keeper, the front and any wrapper script carry the mark too.
    const auto is_marked = [&](pid_t process) {
      return ('\0' + process_file(process, "environ")).find('\0' + mark + '=') != std::string::npos;
    };
    pid_t ancestor = getppid();
    while (ancestor > 1 && is_marked(ancestor)) ancestor = process_status(ancestor).parent;
    return ancestor;
  }
  return 0;
}

bool is_in_slurm_step() { return std::getenv("SLURM_STEP_ID") != nullptr; }

}  // namespace weft
