// The longest-thread search on a million tasks, with one and two OpenMP threads.
#include <benchmark/benchmark.h>
#include <omp.h>

#include <random>

#include "jobs/job_builder.hpp"
#include "jobs/threads/longest_thread.hpp"

namespace weft {
namespace {

constexpr std::uint32_t task_count = 1'000'000;

Job layered_job(std::uint32_t width) {
  JobBuilder builder("layers", "layers");
  const std::uint32_t step = builder.add_step({.traits = builder.add_traits({})});
  std::mt19937 random(1);
  for (std::uint32_t nth = 0; nth < task_count; ++nth) {
    const TaskId task = builder.add_task({.step = step});
    for (int edge = 0; edge < 3 && nth >= width; ++edge) {
      builder.add_edge(TaskId((nth / width - 1) * width + random() % width), task);
    }
  }
  return std::move(builder).finish();
}

void thread_search(benchmark::State& state) {
  const Job job = layered_job(state.range(0));
  const std::vector durations(task_count, Seconds{1});
  omp_set_num_threads(static_cast<int>(state.range(1)));
  while (state.KeepRunning()) benchmark::DoNotOptimize(thread_lengths(job, {.durations = durations}));
  state.SetItemsProcessed(state.iterations() * task_count);
}

BENCHMARK(thread_search)
    ->ArgNames({"width", "threads"})
    ->ArgsProduct({{1, 100'000}, {1, 2}})
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft

BENCHMARK_MAIN();
