// For the test programs that MPI launches. Open MPI keeps much of what MPI_Init allocates, in plug-ins that
// are unloaded by the time of the check, so no suppression could name them.
#include <cstdlib>

extern "C" int __lsan_is_turned_off() { return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr ? 1 : 0; }
