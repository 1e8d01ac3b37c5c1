// Whether mpirun or srun started this process, and so changed its environment and its CPU mask.
#pragma once

#include <sys/types.h>

namespace weft {

// The process of mpirun, or of its daemon on this host; 0 if there is none.
pid_t mpi_launcher();

bool is_in_slurm_step();

}  // namespace weft
