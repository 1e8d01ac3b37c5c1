#include "mpi_agents/policy/placement.hpp"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

// Among equal costs, the older task wins.
constexpr double cost_per_place = 1e-4;
constexpr Seconds min_duration{1e-3};

Load as_load(const Tokens& tokens, double network) {
  return {tokens.cpus(), static_cast<double>(tokens.memory_bytes), static_cast<double>(tokens.io),
          static_cast<double>(tokens.gpus), network};
}

}  // namespace

bool Placement::is_capable(std::size_t task, const NodeRoom& node) const {
  return plan_.can_run(plan_.class_of(waiting_[task].ref), node.agent);
}

bool Placement::fits(std::size_t task, const NodeRoom& node) const {
  return node.pool_room > 0 && plan_.need(waiting_[task].ref, node.agent).fits_in(node.free) &&
         is_capable(task, node);
}

double Placement::load(const NodeRoom& node) const {
  return 1 - node.free.cpus() / plan_.cluster().agents[node.agent].capacity.cpus();
}

// The shares that the task would take, for as long as it would hold them. It uses the network for the part of
// that time in which its inputs arrive, and the tasks on a node share the network as they do the CPUs.
double Placement::cost(std::size_t task, const NodeRoom& node, const Load& weights) const {
  const TaskRef ref = waiting_[task].ref;
  const Seconds transfer = plan_.task(ref).open_parents > 0 ? plan_.cluster().transfer : Seconds{0};
  const Seconds held = std::max(plan_.duration(ref, node.agent) + transfer, min_duration);
  const double shares = placement_cost(as_load(plan_.need(ref, node.agent), transfer / held),
                                       as_load(node.free, 1 - load(node)), weights);
  return shares * held.count() * (1 + cost_per_place * task);
}

void Placement::place(std::size_t task, std::size_t node) {
  nodes_[node].free -= plan_.need(waiting_[task].ref, nodes_[node].agent);
  --nodes_[node].pool_room;
  matches_.push_back({task, node});
}

// On the least loaded node where it fits. If there is none, the nodes that could run it take nothing more.
void Placement::place_or_wait(std::size_t task) {
  const NodeRoom* best = nullptr;
  for (const NodeRoom& node : nodes_) {
    if (fits(task, node) && (best == nullptr || load(node) < load(*best))) best = &node;
  }
  if (best != nullptr) return place(task, best - nodes_.data());
  for (NodeRoom& node : nodes_) {
    if (node.pool_room > 0 && is_capable(task, node)) node.pool_room = 0;
  }
}

std::vector<Match> Placement::oldest_on_least_loaded() {
  const auto is_open = [](const NodeRoom& node) { return node.pool_room > 0; };
  for (std::size_t task = 0; task < waiting_.size() && std::ranges::any_of(nodes_, is_open); ++task) {
    place_or_wait(task);
  }
  return matches_;
}

// Tokens have several dimensions, which no flow can express, so each round gives a node one task at most.
std::vector<Match> Placement::by_least_cost(const Load& weights, bool overdue) {
  std::vector<std::size_t> tasks(waiting_.size());
  std::iota(tasks.begin(), tasks.end(), 0);
  if (overdue && !tasks.empty()) {
    place_or_wait(0);
    tasks.erase(tasks.begin());
  }
  std::vector<std::size_t> open(nodes_.size());
  std::iota(open.begin(), open.end(), 0);
  for (;;) {
    std::erase_if(open, [&](std::size_t node) {
      return nodes_[node].pool_room <= 0 ||
             std::ranges::none_of(tasks, [&](std::size_t task) { return fits(task, nodes_[node]); });
    });
    if (open.empty()) return matches_;
    CostMatrix matrix(tasks.size(), open.size());
    for (std::size_t row = 0; row < tasks.size(); ++row) {
      for (std::size_t column = 0; column < open.size(); ++column) {
        const NodeRoom& node = nodes_[open[column]];
        if (fits(tasks[row], node)) matrix.at(row, column) = cost(tasks[row], node, weights);
      }
    }
    for (const Match match : matrix.assign())
      place(std::exchange(tasks[match.task], waiting_.size()), open[match.node]);
    std::erase(tasks, waiting_.size());
  }
}

}  // namespace weft
