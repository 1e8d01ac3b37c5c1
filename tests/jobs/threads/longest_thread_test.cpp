#include "jobs/threads/longest_thread.hpp"

#include <gtest/gtest.h>

#include <random>

#include "jobs/job_builder.hpp"

namespace weft {
namespace {

using Edges = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

Job graph(std::uint32_t tasks, const Edges& edges) {
  JobBuilder builder("graph", "graph");
  const std::uint32_t step = builder.add_step({.work = Seconds{1}, .traits = builder.add_traits({})});
  for (std::uint32_t nth = 0; nth < tasks; ++nth) builder.add_task({.step = step});
  for (const auto& [parent, child] : edges) builder.add_edge(TaskId(parent), TaskId(child));
  return std::move(builder).finish();
}

TEST(LongestThread, AvoidsExcludedTasksAndEndsWhereItMay) {
  const Job diamond = graph(4, {{0, 1}, {0, 2}, {1, 3}, {2, 3}});
  std::vector durations{Seconds{1}, Seconds{2}, Seconds{5}, Seconds{1}};
  ThreadQuery query{.durations = durations, .transfer = Seconds{10}};
  auto lengths = thread_lengths(diamond, query);
  EXPECT_EQ(lengths[0], Seconds{27});
  EXPECT_EQ(thread_from(diamond, query, lengths, TaskId(0)), (TaskThread{TaskId(0), TaskId(2), TaskId(3)}));

  durations[3] = unstated;
  const std::vector<std::uint8_t> may_end{0, 1, 0, 0};
  query = {.durations = durations, .may_end = may_end};
  lengths = thread_lengths(diamond, query);
  EXPECT_EQ(lengths[2], -never);
  EXPECT_EQ(thread_from(diamond, query, lengths, TaskId(0)), (TaskThread{TaskId(0), TaskId(1)}));
}

TEST(LongestThread, FollowsAChainOfAMillion) {
  Edges edges;
  for (std::uint32_t nth = 1; nth < 1'000'000; ++nth) edges.emplace_back(nth - 1, nth);
  EXPECT_EQ(critical_path(graph(1'000'000, edges)), Seconds{1e6});
}

TEST(LongestThread, WideGraphsMatchAPlainRelaxation) {
  constexpr std::uint32_t width = 40'000, tasks = 3 * width;
  std::mt19937 random(1);
  Edges edges;
  std::vector<Seconds> durations;
  for (std::uint32_t task = 0; task < tasks; ++task) {
    durations.emplace_back(random() % 100);
    for (int nth = 0; nth < 2 && task >= width; ++nth)
      edges.emplace_back((task / width - 1) * width + random() % width, task);
  }
  std::vector<Seconds> expected = durations;
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    expected[edge->first] = std::max(expected[edge->first], durations[edge->first] + expected[edge->second]);
  }
  EXPECT_EQ(thread_lengths(graph(tasks, edges), {.durations = durations}), expected);
}

}  // namespace
}  // namespace weft
