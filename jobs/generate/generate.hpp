// Random graphs, clusters and streams of jobs, for studies and tests. One seed gives one result.
#pragma once

#include <cstdint>
#include <vector>

#include "jobs/cluster.hpp"
#include "jobs/job.hpp"

namespace weft {

enum class Shape { layered, random, fork_join, tree, chain, bag };
enum class WorkLaw { constant, uniform, random, weighted };

struct GraphRecipe {
  Shape shape = Shape::layered;
  std::uint32_t tasks = 30;
  std::uint32_t width = 0;    // Of a layer or a fork; 0 for the square root of `tasks`.
  std::uint32_t parents = 3;  // The most that a task has in a layered or random graph, or a tree.
  std::uint32_t types = 20;   // Named t0, t1, ...
  WorkLaw work = WorkLaw::uniform;
  Seconds mean_work{60};
  double slack = 0;  // The deadline, as a multiple of the longest thread; 0 for none.
};

struct ClusterRecipe {
  int variant = 1;  // Speeds differ in 2 and 4, and the types that agents can run in 3 and 4.
  std::uint32_t agents = 16;
  std::uint32_t types = 20;
  std::int64_t millicpus = millicpus_per_cpu;
  Seconds transfer{1};
};

struct StreamRecipe {
  GraphRecipe graph;  // Each job's size and slack vary round these, by half either way.
  double load = 0.85;
  double capacity = 16;  // Seconds of work that the agents do in a second.
  Seconds duration{3600};
};

Job generate_graph(const GraphRecipe& recipe, std::uint64_t seed);
// Every type has an agent that can run it.
Cluster generate_cluster(const ClusterRecipe& recipe, std::uint64_t seed);
// Poisson arrivals, in order, whose work adds up to the load. A job with a deadline has a reward too, and is
// cancelled if it must miss.
std::vector<Job> generate_stream(const StreamRecipe& recipe, std::uint64_t seed);

// The sum over agents of CPUs times mean speed.
double capacity_of(const Cluster& cluster);

}  // namespace weft
