#include "jobs/generate/generate.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "jobs/generate/chance.hpp"
#include "jobs/job_builder.hpp"
#include "jobs/threads/longest_thread.hpp"

namespace weft {
namespace {

// Short numbers keep a file readable.
double rounded(double value) { return std::round(value * 1e3) / 1e3; }

std::string type_name(std::uint32_t number) { return "t" + std::to_string(number); }

// With a mean of 1.
double draw_work(WorkLaw law, Chance& chance) {
  if (law == WorkLaw::constant) return 1;
  if (law == WorkLaw::uniform) return chance.between(0.1, 1.9);
  if (law == WorkLaw::random) return chance.exponential();
  const std::uint32_t tenth = chance.below(10);
  return tenth < 6 ? 0.25 : tenth < 9 ? 1 : 5.5;
}

// Every edge runs from a lower number to a higher one.
void add_edges(JobBuilder& builder, const GraphRecipe& recipe, Chance& chance) {
  const std::uint32_t count = recipe.tasks;
  const std::uint32_t width = recipe.width != 0 ? recipe.width : std::lround(std::sqrt(count));
  const auto link = [&](std::uint32_t parent, std::uint32_t child) {
    builder.add_edge(TaskId(parent), TaskId(child));
  };
  const auto link_some = [&](std::uint32_t first, std::uint32_t choices, std::uint32_t child) {
    for (std::uint32_t left = 1 + chance.below(recipe.parents); left > 0; --left)
      link(first + chance.below(choices), child);
  };
  for (std::uint32_t task = 1; task < count; ++task) {
    switch (recipe.shape) {
      case Shape::layered:
        if (task >= width) link_some((task / width - 1) * width, width, task);
        break;
      case Shape::random:
        link_some(0, task, task);
        break;
      case Shape::fork_join: {
        const std::uint32_t fork = (task - 1) / (width + 1) * (width + 1);
        const std::uint32_t join = std::min(fork + width + 1, count - 1);
        if (task != join || task == fork + 1) link(fork, task);
        if (task != join) link(task, join);
        break;
      }
      case Shape::tree:  // A reduction: a heap, numbered from its last leaf.
        link(count - 1 - task, count - 1 - (task - 1) / recipe.parents);
        break;
      case Shape::chain:
        link(task - 1, task);
        break;
      case Shape::bag:
        break;
    }
  }
}

Job make_graph(const GraphRecipe& recipe, const std::string& name, Chance& chance) {
  JobBuilder builder(name, "");
  for (std::uint32_t task = 0; task < recipe.tasks; ++task) {
    const Traits traits{.type = builder.intern(type_name(chance.below(recipe.types)))};
    const Seconds work(std::max(0.001, rounded(recipe.mean_work.count() * draw_work(recipe.work, chance))));
    builder.add_task({builder.add_step({.work = work,
                                        .name = builder.store("v" + std::to_string(task)),
                                        .traits = builder.add_traits(traits)})});
  }
  add_edges(builder, recipe, chance);
  Job job = std::move(builder).finish();
  if (recipe.slack > 0) job.terms.deadline = Seconds(rounded(critical_path(job).count() * recipe.slack));
  return job;
}

double work_of(const Job& job) {
  const auto add = [](double sum, const Step& step) { return sum + step.work.count(); };
  return std::accumulate(job.steps().begin(), job.steps().end(), 0.0, add);
}

// Two fifths of the types, among them the agent's turn of all, so that none is left without an agent.
std::vector<std::uint32_t> specialities(const ClusterRecipe& recipe, std::uint32_t agent, Chance& chance) {
  std::vector<std::uint32_t> own, others;
  for (std::uint32_t type = 0; type < recipe.types; ++type) {
    const bool is_turn = type % recipe.agents == agent || agent % recipe.types == type;
    (is_turn ? own : others).push_back(type);
  }
  while (own.size() * 5 < recipe.types * 2) {
    std::swap(others[chance.below(others.size())], others.back());
    own.push_back(others.back());
    others.pop_back();
  }
  return own;
}

}  // namespace

Job generate_graph(const GraphRecipe& recipe, std::uint64_t seed) {
  Chance chance(seed);
  return make_graph(recipe, "graph-" + std::to_string(seed), chance);
}

Cluster generate_cluster(const ClusterRecipe& recipe, std::uint64_t seed) {
  Chance chance(seed);
  Cluster cluster{recipe.transfer, std::vector<Resource>(recipe.agents)};
  std::vector<std::uint32_t> types(recipe.types);
  std::iota(types.begin(), types.end(), 0);
  for (std::uint32_t agent = 0; agent < recipe.agents; ++agent) {
    Resource& resource = cluster.agents[agent];
    resource.capacity.millicpus = recipe.millicpus;
    if (recipe.variant == 1) continue;
    if (recipe.variant >= 3) types = specialities(recipe, agent, chance);
    for (const std::uint32_t type : types)
      resource.speeds[type_name(type)] = recipe.variant == 3 ? 1 : rounded(chance.between(0.5, 1.5));
  }
  return cluster;
}

std::vector<Job> generate_stream(const StreamRecipe& recipe, std::uint64_t seed) {
  Chance chance(seed);
  std::vector<Job> jobs;
  std::vector<double> arrivals;
  const double wanted = recipe.load * recipe.capacity * recipe.duration.count();
  for (double offered = 0; jobs.empty() || offered < wanted;) {
    GraphRecipe graph = recipe.graph;
    graph.tasks = std::max(1L, std::lround(graph.tasks * chance.between(0.5, 1.5)));
    if (graph.slack > 0) graph.slack = 1 + (graph.slack - 1) * chance.between(0.5, 1.5);
    Job& job = jobs.emplace_back(make_graph(graph, "j" + std::to_string(jobs.size()), chance));
    const double work = work_of(job);
    offered += work;
    arrivals.push_back(rounded(chance.between(0, recipe.duration.count())));
    if (graph.slack == 0) continue;
    job.terms.on_miss = OnMiss::cancel;
    job.terms.reward = rounded(work * chance.between(0.5, 1.5));
  }
  // Given their number, the arrivals of a Poisson stream are uniform.
  std::ranges::sort(arrivals);
  for (std::size_t nth = 0; nth < jobs.size(); ++nth) jobs[nth].terms.arrival = Seconds(arrivals[nth]);
  return jobs;
}

double capacity_of(const Cluster& cluster) {
  double capacity = 0;
  for (const Resource& agent : cluster.agents) {
    double speed = agent.speeds.empty() ? agent.any_speed : 0;
    for (const auto& [type, own] : agent.speeds) speed += own / static_cast<double>(agent.speeds.size());
    capacity += agent.capacity.cpus() * speed;
  }
  return capacity;
}

}  // namespace weft
