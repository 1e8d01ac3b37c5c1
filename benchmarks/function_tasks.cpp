// The rate of functions that do nothing, through the library, with the journal and run.h5.
// Usage: mpirun -n 2 function_tasks [TASKS [SHAPE...]]
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "src/library/weft/weft.hpp"

namespace {

using weft::Workflow;

constexpr std::size_t layer_width = 1000;
constexpr std::size_t small_size = 10;
constexpr std::size_t tasks_per_small_run = 10'000;

void nothing(const weft::Call& /*call*/) {}

void add_bag(Workflow& flow, std::size_t size) { flow.add_array("nothing", size, nothing); }

void add_layers(Workflow& flow, std::size_t size) {
  const weft::Tasks tasks = flow.add_array("nothing", size, nothing);
  std::mt19937 random(1);
  for (std::size_t task = layer_width; task < size; ++task) {
    const std::size_t above = (task / layer_width - 1) * layer_width;
    for (int parent = 0; parent < 3; ++parent) flow.order(tasks[above + random() % layer_width], tasks[task]);
  }
}

void add_chain(Workflow& flow, std::size_t size) {
  const weft::Tasks tasks = flow.add_array("nothing", size, nothing);
  for (std::size_t task = 1; task < size; ++task) flow.order(tasks[task - 1], tasks[task]);
}

void add_parents(Workflow& flow, std::size_t size) {
  const weft::Tasks parents = flow.add_array("nothing", size - 1, nothing);
  flow.order(parents, flow.add("child", nothing));
}

void add_children(Workflow& flow, std::size_t size) {
  const weft::Tasks parent = flow.add("parent", nothing);
  flow.order(parent, flow.add_array("nothing", size - 1, nothing));
}

void add_singles(Workflow& flow, std::size_t size) {
  for (std::size_t task = 0; task < size; ++task) flow.add("nothing-" + std::to_string(task), nothing);
}

// No two names differ only in a trailing number.
void add_types(Workflow& flow, std::size_t size) {
  for (std::size_t task = 0; task < size; ++task) flow.add(std::to_string(task) + "-nothing", nothing);
}

const std::map<std::string, void (*)(Workflow&, std::size_t)> shapes{
    {"bag", add_bag},           {"layers", add_layers},   {"chain", add_chain}, {"parents", add_parents},
    {"children", add_children}, {"singles", add_singles}, {"types", add_types}, {"small", add_bag}};

// "small" is many workflows of ten tasks, one after another.
void measure(const std::string& shape, std::size_t size, int rank) {
  const bool small = shape == "small";
  const std::size_t runs = small ? std::max<std::size_t>(size / tasks_per_small_run, 1) : 1;
  Workflow flow(shape);
  shapes.at(shape)(flow, small ? small_size : size);
  std::vector<weft::Report> reports(runs);
  MPI_Barrier(MPI_COMM_WORLD);
  const double began = MPI_Wtime();
  for (weft::Report& report : reports) report = flow.run(MPI_COMM_WORLD, {.cpus = 1});
  const double whole = (MPI_Wtime() - began) / static_cast<double>(runs);
  if (rank != 0) return;
  const auto done = static_cast<double>(reports.back().done);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf(
      "%-8s %3zu x %8.0f tasks: %8.4f s each, %7.0f a second; %7.0f from first start to last end; peak so "
      "far %ld MiB\n",
      shape.c_str(), runs, done, whole, done / whole, done / reports.back().makespan_seconds,
      usage.ru_maxrss >> 10);
  for (const weft::Report& report : reports) std::filesystem::remove_all(report.out);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::vector<std::string> chosen(argv + std::min(argc, 2), argv + argc);
  for (const auto& [shape, add] : shapes) {
    if (chosen.empty() || std::ranges::count(chosen, shape) != 0)
      measure(shape, argc > 1 ? std::stoul(argv[1]) : 1'000'000, rank);
  }
  MPI_Finalize();
}
