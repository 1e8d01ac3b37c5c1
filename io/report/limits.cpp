#include "io/report/limits.hpp"

#include <algorithm>
#include <array>
#include <queue>
#include <utility>

namespace weft {
namespace {

struct Token {
  std::int64_t Tokens::* amount;
  const char* name;
};
constexpr std::array<Token, 4> token_kinds = {{{&Tokens::millicpus, "CPUs"},
                                               {&Tokens::memory_bytes, "memory"},
                                               {&Tokens::gpus, "GPUs"},
                                               {&Tokens::io, "I/O tokens"}}};

// How many tasks of that need fit.
double slots(const Tokens& room, const Tokens& need) {
  std::int64_t fit = 1 << 20;
  for (const Token& token : token_kinds) {
    if (need.*token.amount > 0) fit = std::min(fit, room.*token.amount / need.*token.amount);
  }
  return static_cast<double>(std::max<std::int64_t>(fit, 0));
}

// Moves through a launch in order of time, counting the free slots for one need at a time.
class Occupancy {
 public:
  Occupancy(std::span<const Bar> bars, const std::vector<Tokens>& capacity)
      : coming_(bars), capacity_(capacity), free_(capacity) {}

  struct Idleness {
    double own = 0;  // Seconds, weighted by the share of slots that were free.
    double all = 0;
  };

  Idleness during_wait(const PathStep& step) {
    const Bar& bar = *step.bar;
    advance(step.released, [](double) {});
    if (bar.granted != need_) count_slots(bar.granted);
    const double own_slots = std::max(1.0, slots(capacity_[bar.agent], need_));
    Idleness idle;
    advance(bar.start, [&](double lapse) {
      idle.own += lapse * slots(free_[bar.agent], need_) / own_slots;
      idle.all += lapse * free_slots_ / std::max(1.0, all_slots_);
    });
    return idle;
  }

 private:
  void count_slots(const Tokens& need) {
    need_ = need;
    free_slots_ = all_slots_ = 0;
    for (const Tokens& room : free_) free_slots_ += slots(room, need);
    for (const Tokens& room : capacity_) all_slots_ += slots(room, need);
  }

  void change(std::int32_t agent, const Tokens& by) {
    free_slots_ -= slots(free_[agent], need_);
    free_slots_ += slots(free_[agent] += by, need_);
  }

  void advance(double until, const auto& pass) {
    while (now_ < until) {
      const double start = coming_.empty() ? until : coming_.front().start;
      const double end = running_.empty() ? until : running_.top().first;
      const double next = std::clamp(std::min(start, end), now_, until);
      pass(next - now_);
      now_ = next;
      if (!running_.empty() && end <= now_) {
        change(running_.top().second->agent, running_.top().second->granted);
        running_.pop();
      } else if (!coming_.empty() && start <= now_) {
        change(coming_.front().agent, Tokens{} - coming_.front().granted);
        running_.emplace(coming_.front().end, coming_.data());
        coming_ = coming_.subspan(1);
      }
    }
  }

  using Ending = std::pair<double, const Bar*>;
  std::span<const Bar> coming_;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> running_;
  const std::vector<Tokens>& capacity_;
  std::vector<Tokens> free_;
  Tokens need_{-1};
  double free_slots_ = 0;
  double all_slots_ = 0;
  double now_ = 0;
};

// The attempts of one launch, linked by task.
class Ancestry {
 public:
  Ancestry(std::span<const Job> jobs, std::span<const Bar> bars)
      : jobs_(jobs), bars_(bars), rows_(jobs), latest_(rows_.size()), before_(bars.size()) {
    for (const Bar& bar : bars) before_[&bar - bars.data()] = std::exchange(latest_[rows_(bar.task)], &bar);
  }

  // The attempt whose end let this one start: its own earlier one, or its last parent's.
  const Bar* releaser(const Bar& bar) const {
    if (const Bar* earlier = before_[&bar - bars_.data()]) return earlier;
    const Job& job = jobs_[bar.task.job];
    const Bar* last = nullptr;
    for (std::vector<TaskId> children{bar.task.task}; !children.empty();) {
      const TaskId child = children.back();
      children.pop_back();
      for (const TaskId parent : job.parents(child)) {
        if (job.is_join(parent)) children.push_back(parent);
        const Bar* other = latest_[rows_({bar.task.job, parent})];
        if (other != nullptr && (last == nullptr || other->end > last->end)) last = other;
      }
    }
    return last;
  }

  double longest_chain(double begin) const {
    double longest = 0;
    for (JobId id; id < jobs_.size(); ++id.value) {
      const Job& job = jobs_[id];
      std::vector<double> ends(job.task_count(), std::max(0.0, job.terms.arrival.count() - begin));
      for (const TaskId task : job.topological_order()) {
        for (const TaskId parent : job.parents(task)) ends[task] = std::max(ends[task], ends[parent]);
        const Bar* bar = latest_[rows_({id, task})];
        if (bar != nullptr) longest = std::max(longest, ends[task] += bar->length());
      }
    }
    return longest;
  }

 private:
  std::span<const Job> jobs_;
  std::span<const Bar> bars_;
  TaskRows rows_;
  std::vector<const Bar*> latest_;
  std::vector<const Bar*> before_;
};

void weigh_capacity(Limits& limits, std::span<const Bar> bars, std::span<const Tokens> capacity,
                    double length) {
  for (const Token& token : token_kinds) {
    double work = 0;
    double supply = 0;
    for (const Bar& bar : bars) work += bar.length() * static_cast<double>(bar.granted.*token.amount);
    for (const Tokens& room : capacity) supply += static_cast<double>(room.*token.amount);
    if (supply == 0) continue;
    if (token.amount == &Tokens::millicpus && length > 0) limits.utilisation = work / supply / length;
    if (work / supply <= limits.least_by_capacity) continue;
    limits.least_by_capacity = work / supply;
    limits.scarcest = token.name;
  }
}

void divide_waits(Limits& limits, std::span<const Bar> bars, const std::vector<Tokens>& capacity) {
  Occupancy occupancy(bars, capacity);
  for (const PathStep& step : limits.path) {
    limits.running += step.bar->length();
    const double wait = step.bar->start - step.released;
    if (wait <= 0) continue;
    const auto [own, all] = occupancy.during_wait(step);
    limits.overhead += own;
    limits.imbalance += std::max(0.0, all - own);
    limits.tokens += std::max(0.0, wait - std::max(own, all));
  }
}

}  // namespace

Limits find_limits(const RunRecord& run) {
  Limits limits;
  if (run.bars.empty()) return limits;
  const AgentEntry& sample = run.agents[run.bars.back().agent];
  const auto in_launch = [&](const Bar& bar) { return run.agents[bar.agent].launch == sample.launch; };
  const std::span bars(std::ranges::find_if(run.bars, in_launch), run.bars.end());
  std::vector<Tokens> capacity;
  for (const AgentEntry& agent : run.agents) {
    capacity.push_back(agent.launch == sample.launch ? agent.record.capacity : Tokens{});
    limits.agents += agent.launch == sample.launch ? 1 : 0;
  }

  const Ancestry ancestry(run.ledger.jobs(), bars);
  const double begin = bars.front().start;
  const Bar* last = &*std::ranges::max_element(bars, {}, &Bar::end);
  for (const Bar* bar = last; bar != nullptr;) {
    const Bar* before = ancestry.releaser(*bar);
    const double arrival = std::max(begin, run.ledger.jobs()[bar->task.job].terms.arrival.count());
    limits.path.push_back({bar, before != nullptr ? before->end : arrival});
    bar = before;
  }
  std::ranges::reverse(limits.path);

  const Seconds first_work = std::max(sample.began, run.ledger.jobs()[bars.front().task.job].terms.arrival);
  limits.startup = std::max(0.0, begin - first_work.count());
  limits.arrival = std::max(0.0, limits.path.front().released - sample.began.count() - limits.startup);
  limits.least_by_graph = ancestry.longest_chain(sample.began.count() + limits.startup);
  weigh_capacity(limits, bars, capacity, last->end - sample.began.count() - limits.startup);
  divide_waits(limits, bars, capacity);
  return limits;
}

}  // namespace weft
