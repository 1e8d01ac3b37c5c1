#include "mpi_agents/policy/peers.hpp"

#include <algorithm>
#include "/tmp/pol/tune.hpp"

namespace weft {
namespace {

// A seat's word: the CPUs in use, under the millisecond at which its next task should end.
constexpr int cpu_bits = 16;
constexpr Word unknown_end = (Word{1} << 46) - 1;
constexpr double ticks_per_second = 1e3;
// How long an agent with room may take to claim what is left to it.
constexpr Seconds grace{0.005};
constexpr double grace_per_duration = 0.002;

}  // namespace

Peers::Peers(Worker& worker)
    : worker_(worker),
      plan_(worker.plan),
      region_(plan_.regions[worker.access.seat().region]),
      seat_(worker.access.seat().number) {
  differ_ = std::ranges::any_of(
      plan_.classes, [](const TaskClass& kind) { return kind.best_speed > 1.01 * kind.typical_speed; });
}

void Peers::publish() {
  const NodeState node = worker_.runner.node();
  Word end = node.running.empty() ? 0 : unknown_end;
  for (const Occupant& occupant : node.running) {
    if (occupant.known)
      end = std::min<double>(end, std::ceil(occupant.expected_end.count() * ticks_per_second));
  }
  const double used = worker_.runner.has_room() ? (node.capacity - node.free).cpus() : node.capacity.cpus();
  const Word word = end << cpu_bits | static_cast<Word>(std::min(std::ceil(used), (1 << cpu_bits) - 1.0));
  if (word == published_) return;
  worker_.access.detach([](Access& access, Address address, Word change) -> Activity {
    Batch batch(access);
    batch.add(access.seat().region, address, static_cast<std::int64_t>(change));
    co_await batch.apply();
  }(worker_.access, region_.policy_words + seat_, word - std::exchange(published_, word)));
}

Activity Peers::read() {
  const RegionId region = worker_.access.seat().region;
  Batch batch(worker_.access);
  batch.read(region, region_.policy_words, region_.seat_count);
  co_await batch.apply();
  const Seconds now = worker_.context.now;
  peers_.clear();
  for (const AgentId agent : plan_.members(region)) {
    const Word word = batch[peers_.size()];
    const double cpus = plan_.cluster().agents[agent].capacity.cpus();
    const Seconds end{(word >> cpu_bits) / ticks_per_second};
    // A task that has overrun is expected to do so by as much again.
    const Seconds next_end = word == 0 ? never : now + std::chrono::abs(end - now);
    peers_.push_back({agent, cpus, cpus - (word & ((1 << cpu_bits) - 1)), next_end});
  }
  peers_[seat_].free_cpus = worker_.runner.free().cpus();
  if (!std::exchange(left_one_, false)) left_.reset();
}

// The board does not show why an agent with room leaves a task: it may lack memory, or be saving up tokens.
bool Peers::is_neglected(TaskRef ref) {
  const Seconds now = worker_.context.now;
  const bool is_first = !std::exchange(left_one_, true);
  if (is_first && (!left_ || left_->first != ref)) left_ = {ref, now};
  const Seconds limit =
      left_->second + grace + grace_per_duration * plan_.duration(left_->first, worker_.context.self);
  if (now < limit) worker_.stir_at(limit);
  return now >= limit;
}

bool Peers::falls_to_me(TaskRef ref, Seconds head_start) {
  const Seconds now = worker_.context.now;
  const TaskClass& kind = plan_.class_of(ref);
  const PlannedTask& task = plan_.task(ref);
  const double cpus = plan_.graph(ref.job).traits(ref.task).tokens.cpus();
  const Word capable = plan_.queues[task.queue].capable_seats;
  const auto start = [&](const Peer& peer) { return peer.free_cpus >= cpus ? now : peer.next_end; };
  const auto end = [&](const Peer& peer) { return start(peer) + task.work / plan_.speed(kind, peer.agent); };

  Peer* const self = &peers_[seat_];
  Peer* best = self;
  Seconds best_end = end(*self) - head_start;
  const bool is_local = plan_.home(ref) == worker_.access.seat().region;
  for (Word rest = is_local ? capable : 0; rest != 0; rest &= rest - 1) {
    Peer& peer = peers_[std::countr_zero(rest)];
    if (end(peer) >= best_end || (!task.known && peer.free_cpus < cpus)) continue;
    best = &peer;
    best_end = end(peer);
  }
  if (best != self && best->free_cpus >= cpus && is_neglected(ref)) best = self;
  if (best->free_cpus >= cpus) {
    best->next_end = std::min(best->next_end, end(*best));
    best->free_cpus -= cpus;
  } else {
    if (best != self) worker_.stir_at(best->next_end + grace);
    best->next_end += (end(*best) - best->next_end) * cpus / best->cpus;
  }
  return best == self;
}

}  // namespace weft
