#include "mpi_agents/policy/cost_matrix.hpp"

#define LEMON_ONLY_TEMPLATES
#include <lemon/maps.h>
#include <lemon/network_simplex.h>
#include <lemon/static_graph.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace weft {
namespace {

constexpr double overload_steepness = 10;
constexpr double max_share = 100;
// The solver is exact only on whole numbers, so the largest cost is scaled to this.
constexpr double resolution = 1e9;

double share_cost(double need, double free) {
  if (need <= 0) return 0;
  const double share = need < free * max_share ? need / free : max_share;
  const double overload = std::max(share - 1, 0.0);
  return share + overload_steepness * overload * (1 + overload);
}

}  // namespace

double placement_cost(const Load& task, const Load& free, const Load& weights) {
  double cost = 0;
  for (const auto resource : {&Load::cpu, &Load::memory, &Load::io, &Load::gpu, &Load::network}) {
    cost += weights.*resource * share_cost(task.*resource, free.*resource);
  }
  return cost;
}

// Some best assignment gives each node one of its n cheapest tasks, for the other n - 1 cannot take them all.
std::vector<std::size_t> CostMatrix::contenders() const {
  std::vector<std::size_t> tasks(tasks_);
  std::iota(tasks.begin(), tasks.end(), 0);
  if (tasks_ <= nodes_) return tasks;
  std::vector<std::size_t> cheapest;
  for (std::size_t node = 0; node < nodes_; ++node) {
    std::ranges::partial_sort(tasks, tasks.begin() + nodes_, {}, [&](std::size_t task) {
      return std::pair(costs_[task * nodes_ + node], task);
    });
    cheapest.insert(cheapest.end(), tasks.begin(), tasks.begin() + nodes_);
  }
  std::ranges::sort(cheapest);
  cheapest.erase(std::ranges::unique(cheapest).begin(), cheapest.end());
  return cheapest;
}

// A flow of one unit from each task to the sink: through a node, or straight there at a cost so high that
// no saving elsewhere makes up for it.
std::vector<Match> CostMatrix::assign() const {
  const std::vector<std::size_t> tasks = contenders();
  const std::size_t rows = tasks.size();
  if (nodes_ == 1 && rows == 1 && costs_[tasks[0]] != forbidden) return {{tasks[0], 0}};
  const int sink = static_cast<int>(rows + nodes_);
  double largest = std::numeric_limits<double>::min() * resolution;
  for (const double cost : costs_) {
    if (cost != forbidden) largest = std::max(largest, std::abs(cost));
  }
  const auto unassigned = static_cast<std::int64_t>(2 * resolution) * (std::min(rows, nodes_) + 1);

  std::vector<std::pair<int, int>> arcs;
  std::vector<std::int64_t> arc_costs;
  const auto add_arc = [&](std::size_t from, std::size_t to, std::int64_t cost) {
    arcs.emplace_back(from, to);
    arc_costs.push_back(cost);
  };
  for (std::size_t task = 0; task < rows; ++task) {
    for (std::size_t node = 0; node < nodes_; ++node) {
      const double cost = costs_[tasks[task] * nodes_ + node];
      if (cost != forbidden) add_arc(task, rows + node, std::llround(cost / largest * resolution));
    }
    add_arc(task, sink, unassigned);
  }
  for (std::size_t node = 0; node < nodes_; ++node) add_arc(rows + node, sink, 0);

  using Graph = lemon::StaticDigraph;
  Graph graph;
  graph.build(sink + 1, arcs.begin(), arcs.end());
  Graph::ArcMap<std::int64_t> cost_map(graph);
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) cost_map[Graph::arc(arc)] = arc_costs[arc];
  Graph::NodeMap<int> supply(graph, 0);
  for (std::size_t task = 0; task < rows; ++task) supply[Graph::node(task)] = 1;
  supply[Graph::node(sink)] = -static_cast<int>(rows);
  lemon::NetworkSimplex<Graph, int, std::int64_t> flow(graph);
  flow.costMap(cost_map).upperMap(lemon::constMap<Graph::Arc>(1)).supplyMap(supply).run();

  std::vector<Match> matches;
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    const auto [from, to] = arcs[arc];
    if (to != sink && flow.flow(Graph::arc(arc)) > 0) matches.push_back({tasks[from], to - rows});
  }
  return matches;
}

}  // namespace weft
