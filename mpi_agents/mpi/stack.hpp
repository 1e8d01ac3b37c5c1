// Which MPI this program was built with, whether a launcher started it, and what that stack must be told.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace weft {

enum class MpiStack : std::uint8_t { open_mpi_4, open_mpi_5, mpich };

MpiStack mpi_stack();

// The launcher that belongs to that MPI, if it is still where the build found it; else "mpiexec".
std::string mpiexec_path();

struct LaunchedRank {
  std::uint32_t rank = 0;
  std::uint32_t size = 1;
  bool by_mpirun = false;
};

// Read from the environment. Empty unless `mpirun` or `srun` started this process.
std::optional<LaunchedRank> launched_rank();

// Sets an Open MPI parameter for this process and its children, unless the user has chosen a value.
void prefer_mca(const std::string& name, const std::string& value);

// To be called before MPI starts.
void tune_mpi_stack();

// After MPI_Finalize, MPICH takes leave of its launcher in an exit handler. Without that, all ranks are
// killed.
bool owes_launcher_a_farewell();

}  // namespace weft
