// A session's MPI objects, for the files of this folder alone.
#pragma once

#include <mpi.h>

#include <optional>
#include <vector>

#include "mpi_agents/mpi/session.hpp"

namespace weft {

struct Session::Handles {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm host = MPI_COMM_NULL;
  std::vector<MPI_Win> windows;
  MPI_Win locked = MPI_WIN_NULL;  // The one among them that is under lock_all.
  std::optional<MPI_Request> leaving;
  bool started_mpi = false;
};

// Throws unless `code` is MPI_SUCCESS.
void require_mpi(int code, const char* action);

// Marks the finished requests MPI_REQUEST_NULL and returns their positions. Also lets MPI make progress.
std::vector<int> finished_requests(std::vector<MPI_Request>& requests);

}  // namespace weft
