// Counts the primes below two million, in blocks of unequal cost that the ranks share out among themselves.
//   cmake -B build && cmake --build build && mpirun -n 2 build/primes
#include <atomic>
#include <cstdio>
#include <iostream>
#include <weft/weft.hpp>

namespace {

bool is_prime(long number) {
  for (long divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number >= 2;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

  constexpr long block = 10'000;
  std::atomic<long> found_here = 0;
  weft::Workflow flow("primes");
  const weft::Tasks blocks = flow.add_array("block", 200, [&](const weft::Call& call) {
    const long first = static_cast<long>(call.index) * block;
    for (long number = first; number < first + block; ++number) {
      if (is_prime(number)) ++found_here;
    }
  });
  const auto announce = [](const weft::Call&) { std::fputs("every block is counted\n", stderr); };
  flow.order(blocks, flow.add("announce", announce, {.retries = 1}));

  const weft::Report report = flow.run(MPI_COMM_WORLD);
  for (const auto& fault : report.faults) std::cerr << fault.task << ": " << fault.message << '\n';

  long found = found_here;
  int rank = 0;
  MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("%ld primes; the record is in %s\n", found, report.out.c_str());
  MPI_Finalize();
  return report.status;
}
