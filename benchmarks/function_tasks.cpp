// The rate of functions that do nothing, through the library, with the journal and run.h5.
// Usage: mpirun -n 2 function_tasks [TASKS [bag|layers]]
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>

#include "src/library/weft/weft.hpp"

namespace {

constexpr std::size_t layer_width = 1000;

weft::Workflow make_workflow(const std::string& shape, std::size_t size) {
  weft::Workflow flow(shape);
  const weft::Tasks tasks = flow.add_array("nothing", size, [](const weft::Call&) {});
  std::mt19937 random(1);
  for (std::size_t task = layer_width; shape == "layers" && task < size; ++task) {
    const std::size_t above = (task / layer_width - 1) * layer_width;
    for (int parent = 0; parent < 3; ++parent) flow.order(tasks[above + random() % layer_width], tasks[task]);
  }
  return flow;
}

void measure(const std::string& shape, std::size_t size) {
  const weft::Workflow flow = make_workflow(shape, size);
  MPI_Barrier(MPI_COMM_WORLD);
  const double began = MPI_Wtime();
  const weft::Report report = flow.run(MPI_COMM_WORLD, {.cpus = 1});
  const double whole = MPI_Wtime() - began;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) return;
  const auto done = static_cast<double>(report.done);
  std::printf("%-6s %.0f tasks: %.0f a second from first start to last end, %.0f with planning and run.h5\n",
              shape.c_str(), done, done / report.makespan_seconds, done / whole);
  std::filesystem::remove_all(report.out);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  for (const std::string shape : {"bag", "layers"}) {
    if (argc < 3 || argv[2] == shape) measure(shape, argc > 1 ? std::stoul(argv[1]) : 1'000'000);
  }
  MPI_Finalize();
}
