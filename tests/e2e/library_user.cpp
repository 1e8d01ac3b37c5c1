// Uses the library as a program would. Usage: library_user SCENARIO. Each rank writes what it saw to a file.
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <thread>
#include <weft/weft.hpp>

namespace {

int world_rank = 0;
std::ofstream seen;

void nothing(const weft::Call&) {}

void run(const weft::Workflow& flow, const weft::Choices& choices, MPI_Comm ranks = MPI_COMM_WORLD) {
  try {
    const weft::Report report = flow.run(ranks, choices);
    seen << report.status << ": " << report.done << " done, " << report.failed << " failed, "
         << report.skipped << " skipped\n";
    for (const auto& fault : report.faults) seen << fault.task << ": " << fault.message << '\n';
  } catch (const std::runtime_error& error) {
    seen << "refused: " << error.what() << '\n';
  }
}

void graph() {
  const auto main_thread = std::this_thread::get_id();
  std::atomic<long> sum = 0;
  weft::Workflow flow("graph");
  const auto first = flow.add_array("first", 5000, [&](const weft::Call& call) {
    if (std::this_thread::get_id() == main_thread || call.rank != world_rank)
      throw std::logic_error("misplaced");
    sum += static_cast<long>(call.index);
  });
  const auto second = flow.add_array("second", 100, nothing);
  flow.order(first, second);
  flow.order(second[7], flow.add("last", nothing));
  run(flow, {.out = "out"});
  long total = sum;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  seen << total << '\n';
}

void faults() {
  bool mended = false;
  weft::Workflow flow("faults");
  const auto parts = flow.add_array("part", 10, [&](const weft::Call& call) {
    if (!mended && call.index == 3) throw std::domain_error("no root");
    if (!mended && call.index == 4) throw 42;
  });
  flow.order(parts, flow.add("merge", nothing));
  const auto flaky = [](const weft::Call& call) {
    if (call.attempt == 1) throw std::runtime_error("not yet");
  };
  flow.add("flaky", flaky, {.retries = 1});
  run(flow, {.out = "out"});
  mended = true;
  run(flow, {.out = "out", .resume = true});
}

void refusals() {
  weft::Workflow circle("circle");
  const auto egg = circle.add("egg", nothing);
  const auto hen = circle.add("hen", nothing);
  circle.order(egg, hen);
  circle.order(hen, egg);
  run(circle, {.out = "out"});

  weft::Workflow unequal("unequal");
  unequal.add_array("some", world_rank + 1, nothing);
  run(unequal, {.out = "out"});

  weft::Workflow large("large");
  large.add("giant", nothing, {.cpus = 4});
  run(large, {.out = "out", .cpus = 2});
  run(large, {.out = "out", .cpus = 4});
}

void halves() {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
  weft::Workflow flow("half");
  flow.add_array("task", 10 + world_rank % 2, nothing);
  run(flow, {.out = "out" + std::to_string(world_rank % 2)}, half);
  MPI_Comm_free(&half);
}

void cancelled() {
  weft::Workflow flow("endless");
  flow.add("wait", [](const weft::Call& call) {
    std::filesystem::create_directory("begun");
    while (!call.cancelled()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    throw std::runtime_error("told to stop");
  });
  run(flow, {.out = "out"});
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  seen.open("seen" + std::to_string(world_rank));
  const std::map<std::string, void (*)()> scenarios{{"graph", graph},
                                                    {"faults", faults},
                                                    {"refusals", refusals},
                                                    {"halves", halves},
                                                    {"cancelled", cancelled}};
  scenarios.at(argv[1])();
  MPI_Finalize();
}
