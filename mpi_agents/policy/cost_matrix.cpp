#include "mpi_agents/policy/cost_matrix.hpp"

#define LEMON_ONLY_TEMPLATES
#include <lemon/maps.h>
#include <lemon/network_simplex.h>
#include <lemon/static_graph.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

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

// A flow of one unit from each task to the sink: through a node, or straight there at a cost so high that
// no saving elsewhere makes up for it.
std::vector<Match> CostMatrix::assign() const {
  const int sink = static_cast<int>(tasks_ + nodes_);
  double largest = std::numeric_limits<double>::min() * resolution;
  for (const double cost : costs_) {
    if (cost != forbidden) largest = std::max(largest, std::abs(cost));
  }
  const auto unassigned = static_cast<std::int64_t>(2 * resolution) * (std::min(tasks_, nodes_) + 1);

  std::vector<std::pair<int, int>> arcs;
  std::vector<std::int64_t> arc_costs;
  const auto add_arc = [&](std::size_t from, std::size_t to, std::int64_t cost) {
    arcs.emplace_back(from, to);
    arc_costs.push_back(cost);
  };
  for (std::size_t task = 0; task < tasks_; ++task) {
    for (std::size_t node = 0; node < nodes_; ++node) {
      const double cost = costs_[task * nodes_ + node];
      if (cost != forbidden) add_arc(task, tasks_ + node, std::llround(cost / largest * resolution));
    }
    add_arc(task, sink, unassigned);
  }
  for (std::size_t node = 0; node < nodes_; ++node) add_arc(tasks_ + node, sink, 0);

  using Graph = lemon::StaticDigraph;
  Graph graph;
  graph.build(sink + 1, arcs.begin(), arcs.end());
  Graph::ArcMap<std::int64_t> cost_map(graph);
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) cost_map[Graph::arc(arc)] = arc_costs[arc];
  Graph::NodeMap<int> supply(graph, 0);
  for (std::size_t task = 0; task < tasks_; ++task) supply[Graph::node(task)] = 1;
  supply[Graph::node(sink)] = -static_cast<int>(tasks_);
  lemon::NetworkSimplex<Graph, int, std::int64_t> flow(graph);
  flow.costMap(cost_map).upperMap(lemon::constMap<Graph::Arc>(1)).supplyMap(supply).run();

  std::vector<Match> matches;
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    const auto [from, to] = arcs[arc];
    if (to != sink && flow.flow(Graph::arc(arc)) > 0)
      matches.push_back({static_cast<std::size_t>(from), to - tasks_});
  }
  return matches;
}

}  // namespace weft
