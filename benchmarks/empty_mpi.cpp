// Starts and ends MPI, and no more: what the start-up of several agents is compared with.
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Finalize();
}
