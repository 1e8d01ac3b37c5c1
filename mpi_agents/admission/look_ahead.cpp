#include "mpi_agents/admission/look_ahead.hpp"

#include <algorithm>
#include <bit>

namespace weft {
namespace {

constexpr double steps_per_task = 4;
constexpr Seconds min_step{0.001};
// While every task starts within this share of its slack, the policy's order stands.
constexpr double safe_slack = 0.1;
// Tasks times profile levels, over all the roll-outs of one decision.
constexpr std::size_t search_budget = 100'000;

constexpr std::uint64_t bit(std::uint32_t job) { return std::uint64_t{1} << job; }

bool is_at_risk(const PlannedStart& task) {
  return task.latest_start >= Seconds{0} && task.start > safe_slack * task.latest_start;
}

}  // namespace

double LookAhead::distance_from_full(const Tokens& free) const {
  double sum = 0;
  for (const auto kind : token_kinds) {
    if (capacity_.*kind == 0 || capacity_.*kind == unlimited) continue;
    const double idle = static_cast<double>(free.*kind) / static_cast<double>(capacity_.*kind);
    sum += idle * idle;
  }
  return sum;
}

void LookAhead::roll_out(StartPlan& plan) const {
  const double steps = settings_.horizon_steps;
  plan.left = *profile_;
  plan.missing_jobs = 0;
  double risk = 0;
  double delay = 0;
  double queued = 0;
  for (PlannedStart& task : plan.tasks) {
    task.start = plan.left.place(task.need, task.duration);
    if (task.start > task.latest_start) {
      plan.missing_jobs |= bit(task.job);
    } else if (is_at_risk(task)) {
      risk += risk_without_slack_ * (task.start / task.latest_start - safe_slack);
    }
    delay += task.start / step_;
    queued += std::min(std::ceil(task.start / step_), steps);
  }
  double distance = 0;
  for (std::uint32_t step = 0; step < settings_.horizon_steps; ++step) {
    distance += distance_from_full(plan.left.free_at(step * step_));
  }
  const ObjectiveWeights& weights = settings_.weights;
  const double count = plan.tasks.size();
  plan.danger = std::popcount(plan.missing_jobs) + risk;
  plan.objective =
      weights.misses * plan.danger +
      (weights.delay * delay / count + weights.profile * distance + weights.queue * queued / count) / steps;
}

bool LookAhead::try_moving(std::uint64_t jobs, bool to_front) {
  const auto leads = [&](const PlannedStart& task) { return ((jobs & bit(task.job)) != 0) == to_front; };
  const auto movable = std::span(best_.tasks).subspan(fixed_);
  if (trials_left_ == 0 || std::ranges::is_partitioned(movable, leads)) return false;
  --trials_left_;
  trial_.tasks.assign(best_.tasks.begin(), best_.tasks.begin() + fixed_);
  std::ranges::copy_if(movable, std::back_inserter(trial_.tasks), leads);
  std::ranges::remove_copy_if(movable, std::back_inserter(trial_.tasks), leads);
  roll_out(trial_);
  // Putting a large task off always shortens the others' waits, at this decision and at each one after it.
  if (trial_.objective >= best_.objective - 1e-9 || trial_.danger > best_.danger) return false;
  std::swap(best_, trial_);
  return true;
}

const StartPlan& LookAhead::plan(const Tokens& capacity, const TokenProfile& profile,
                                 std::span<const PlannedStart> tasks, std::size_t fixed, double miss_rate) {
  // A start planned for the last moment is easily upset by arrivals, the more so while misses are common.
  risk_without_slack_ = 0.1 + 0.3 * miss_rate;
  capacity_ = capacity;
  profile_ = &profile;
  fixed_ = fixed;
  trials_left_ = std::max<std::size_t>(search_budget / (tasks.size() * (profile.size() + tasks.size())), 1);
  Seconds total{0};
  std::uint64_t firm_jobs = 0, late_jobs = 0;
  for (const PlannedStart& task : tasks) {
    total += task.duration;
    if (is_finite(task.latest_start)) firm_jobs |= bit(task.job);
    if (task.latest_start < Seconds{0}) late_jobs |= bit(task.job);
  }
  step_ = std::max(total / (steps_per_task * tasks.size()), min_step);

  best_.tasks.assign(tasks.begin(), tasks.end());
  roll_out(best_);
  if (std::ranges::none_of(best_.tasks, is_at_risk)) return best_;
  if (late_jobs != 0) {
    std::ranges::sort(std::span(best_.tasks).subspan(fixed), {}, [&](const PlannedStart& task) {
      return std::pair(late_jobs >> task.job & 1, task.position);
    });
    roll_out(best_);
  }
  for (bool improved = true; improved;) {
    improved = false;
    for (std::uint64_t left = firm_jobs; left != 0; left &= left - 1) {
      improved |= try_moving(bit(std::countr_zero(left)), false);
    }
    for (std::uint64_t left = firm_jobs; left != 0; left &= left - 1) {
      improved |= try_moving(bit(std::countr_zero(left)), true);
    }
  }
  return best_;
}

}  // namespace weft
