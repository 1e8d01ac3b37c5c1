// A session's MPI objects, for the files of this folder alone.
#pragma once

#include <mpi.h>

#include <span>
#include <vector>

#include "mpi_agents/mpi/session.hpp"

namespace weft {

struct Session::Handles {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm host = MPI_COMM_NULL;
  std::vector<MPI_Win> windows;
  MPI_Win locked = MPI_WIN_NULL;  // The one among them that is under lock_all.
  MPI_Request summing = MPI_REQUEST_NULL;
  std::int64_t sum = 0;
  bool started_mpi = false;
};

// Throws unless `code` is MPI_SUCCESS.
void require_mpi(int code, const char* action);

// Sleeps, where MPI_Waitall would spin on a CPU that the awaited rank could use.
void await_requests(std::span<MPI_Request> requests);

// Marks the finished requests MPI_REQUEST_NULL and returns their positions. Also lets MPI make progress.
std::vector<int> finished_requests(std::vector<MPI_Request>& requests);

}  // namespace weft
