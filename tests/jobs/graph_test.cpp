// The builder's rules, and the graphs, clusters and streams that are generated through it.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "jobs/generate/chance.hpp"
#include "jobs/generate/generate.hpp"
#include "jobs/input_error.hpp"
#include "jobs/job_builder.hpp"
#include "jobs/threads/longest_thread.hpp"

namespace weft {
namespace {

JobBuilder with_tasks(std::uint32_t count) {
  JobBuilder builder("job", "job.yaml");
  const auto traits = builder.add_traits({});
  for (std::uint32_t task = 0; task < count; ++task)
    builder.add_task({builder.add_step(
        {.name = builder.store("t" + std::to_string(task)), .traits = traits, .line = task + 1})});
  return builder;
}

double work_of(const Job& job) {
  double work = 0;
  for (const Step& step : job.steps()) work += step.work.count();
  return work;
}

TEST(JobBuilder, RandomEdgesComeBackOnceEachAndInLevels) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Chance chance(seed);
    const std::uint32_t count = 2 + chance.below(30);
    JobBuilder builder = with_tasks(count);
    std::set<std::pair<std::uint32_t, std::uint32_t>> written, down, up;
    for (int edge = 0; edge < 60; ++edge) {
      const std::uint32_t parent = 1 + chance.below(count - 1), child = chance.below(parent);
      builder.add_edge(TaskId(parent), TaskId(child));
      written.emplace(parent, child);
    }
    const Job job = std::move(builder).finish();
    std::vector<std::size_t> depths(count);
    for (std::size_t depth = 0; depth < job.level_count(); ++depth) {
      for (const TaskId task : job.level(depth)) {
        for (const TaskId child : job.children(task)) down.emplace(task, child);
        for (const TaskId parent : job.parents(task)) {
          up.emplace(parent, task);
          depths[task] = std::max(depths[task], depths[parent] + 1);
        }
        EXPECT_EQ(depths[task], depth);
      }
    }
    EXPECT_EQ(job.topological_order().size(), count);
    EXPECT_EQ(job.edge_count(), written.size());
    EXPECT_EQ(down, written);
    EXPECT_EQ(up, written);
  }
}

TEST(JobBuilder, TheSameEdgeTwiceKeepsTheStricterTerms) {
  JobBuilder builder = with_tasks(3);
  builder.add_edge(TaskId(1), TaskId(2));
  builder.add_edge(TaskId(0), TaskId(2), {Seconds(5), 1});
  builder.add_edge(TaskId(0), TaskId(1), {unstated, 1});
  builder.add_edge(TaskId(0), TaskId(2));
  const Job job = std::move(builder).finish();
  ASSERT_EQ(job.edge_count(), 3U);
  EXPECT_EQ(job.child_edge(TaskId(0), 0).any, 1U);
  EXPECT_EQ(job.parent_edge(TaskId(2), 0).any, 0U);
  EXPECT_EQ(job.parent_edge(TaskId(2), 0).transfer.count(), 5);
  EXPECT_FALSE(is_stated(job.parent_edge(TaskId(2), 1).transfer));
}

TEST(JobBuilder, NamesTheTasksOfACycleAndNoOthers) {
  JobBuilder builder = with_tasks(5);
  for (const auto& [parent, child] : {std::pair{1, 0}, {1, 2}, {2, 3}, {3, 1}, {4, 1}})
    builder.add_edge(TaskId(parent), TaskId(child));
  try {
    std::move(builder).finish();
    FAIL() << "the cycle was accepted";
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(),
                 "job.yaml:2: these tasks wait for each other in a cycle: t1 -> t2 -> t3 -> t1");
  }
}

TEST(JobBuilder, StoresEqualTextAndTraitsOnce) {
  JobBuilder builder("job", "");
  for (int pass = 0; pass < 2; ++pass) {
    for (std::uint32_t type = 0; type < 1000; ++type)
      EXPECT_EQ(builder.add_traits({.type = builder.intern(std::to_string(type))}), type);
  }
  const Text words = builder.store_words(std::vector<std::string>{"a", "", "b c"});
  EXPECT_EQ(std::move(builder).finish().words(words), (std::vector<std::string_view>{"a", "", "b c"}));
}

TEST(Generate, EachShapeHasItsDepthAndEdges) {
  const auto size = [](Shape shape, std::uint32_t tasks) {
    const Job job = generate_graph({.shape = shape, .tasks = tasks, .width = 4, .parents = 2}, 1);
    EXPECT_EQ(job.task_count(), tasks);
    return std::pair<int, int>(job.level_count(), job.edge_count());
  };
  EXPECT_EQ(size(Shape::bag, 9), std::pair(1, 0));
  EXPECT_EQ(size(Shape::chain, 9), std::pair(9, 8));
  EXPECT_EQ(size(Shape::tree, 15), std::pair(4, 14));
  EXPECT_EQ(size(Shape::fork_join, 11), std::pair(5, 16));
  EXPECT_EQ(size(Shape::fork_join, 7), std::pair(4, 9));
  EXPECT_EQ(size(Shape::layered, 10).first, 3);
  EXPECT_GE(size(Shape::random, 50).second, 49);
  for (const Shape shape : {Shape::layered, Shape::random, Shape::fork_join, Shape::tree})
    EXPECT_EQ(size(shape, 1), std::pair(1, 0));
}

TEST(Generate, EveryLawOfWorkHasTheStatedMean) {
  for (const auto& [law, values] : {std::pair{WorkLaw::constant, 1U},
                                    {WorkLaw::weighted, 3U},
                                    {WorkLaw::uniform, 1000U},
                                    {WorkLaw::random, 1000U}}) {
    const Job job = generate_graph({.tasks = 20'000, .work = law, .mean_work = Seconds(10)}, 3);
    std::set<double> distinct;
    for (const Step& step : job.steps()) distinct.insert(step.work.count());
    EXPECT_EQ(std::min<std::size_t>(distinct.size(), 1000), values);
    EXPECT_NEAR(work_of(job) / job.task_count(), 10, 0.4);
  }
}

TEST(Generate, VariantsDifferInSpeedsAndTypesAndCoverEveryType) {
  for (const int variant : {1, 2, 3, 4}) {
    for (const std::uint32_t agents : {2U, 50U}) {
      const Cluster cluster = generate_cluster({.variant = variant, .agents = agents}, 1);
      std::set<double> speeds;
      for (int type = 0; type < 20; ++type) {
        double fastest = 0;
        for (const Resource& agent : cluster.agents)
          fastest = std::max(fastest, *speeds.insert(agent.speed("t" + std::to_string(type))).first);
        EXPECT_GT(fastest, 0);
      }
      EXPECT_EQ(speeds.erase(0) == 1, variant >= 3);
      EXPECT_EQ(speeds.size() > 1, variant % 2 == 0);
    }
  }
}

TEST(Generate, AStreamOffersItsLoadWithDeadlinesThatCanBeMet) {
  const auto jobs = generate_stream({.graph = {.slack = 2}, .load = 1.2, .capacity = 100}, 1);
  double work = 0;
  for (const Job& job : jobs) {
    work += work_of(job);
    EXPECT_GT(job.terms.deadline, critical_path(job));
  }
  EXPECT_NEAR(work / (100 * 3600), 1.2, 0.01);
  EXPECT_TRUE(std::ranges::is_sorted(jobs, {}, [](const Job& job) { return job.terms.arrival; }));
  EXPECT_LE(jobs.back().terms.arrival.count(), 3600);
}

}  // namespace
}  // namespace weft
