#include "jobs/predict/training.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "jobs/predict/statistics.hpp"

namespace weft {
namespace {

constexpr int rounds = 4;  // Each finds the neighbours anew, under the weights so far.
constexpr std::size_t batch_size = 32;
constexpr float first_rate = 0.08F;
constexpr float weight_restraint = 1;
constexpr float slope_restraint = 4;
constexpr float least_weight = 0.05F;

// With a finer scatter the weights would learn to pick out rows that happen to agree exactly.
constexpr float least_scatter = 0.15F;
// A few large families are few facts, however many rows they fill. This holds at 0 the slopes that only
// they speak for.
constexpr float family_friction = 0.05F;

struct Trial {
  std::uint32_t row = 0;
  bool stranger = false;  // Its family is hidden from it.
  std::vector<Neighbour> neighbours;
};

// Rows of one family repeat each other, so a large family is tried less than its size would ask.
std::vector<std::uint32_t> sample_across_families(const Points& points, std::size_t axis, std::size_t count) {
  std::unordered_map<float, float> sizes;
  for (std::size_t row = 0; row < points.size(); ++row) ++sizes[points[row][axis]];
  std::vector<std::pair<float, std::uint32_t>> lots(points.size());
  for (std::uint32_t row = 0; row < points.size(); ++row)
    lots[row] = {static_cast<float>(scramble(row)) * std::sqrt(sizes[points[row][axis]]), row};
  std::vector<std::uint32_t> rows(std::min(count, lots.size()));
  std::ranges::partial_sort(lots, lots.begin() + static_cast<std::ptrdiff_t>(rows.size()));
  for (std::size_t at = 0; at < rows.size(); ++at) rows[at] = lots[at].second;
  return rows;
}

// Dates show how often a query's family is new. Without them it must be assumed to be, or the weights
// would only learn to recognise families.
bool hides_families(const Trials& trials) { return trials.family_axis && trials.dates.empty(); }

std::vector<Trial> draw_trials(const Trials& trials) {
  auto rows = hides_families(trials)
                  ? sample_across_families(trials.points, *trials.family_axis, trials.count)
                  : sample_rows(trials.points.size(), trials.count);
  std::ranges::sort(rows, {}, [](std::uint32_t row) { return std::pair(scramble(~row), row); });
  std::vector<Trial> drawn(rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at)
    drawn[at] = {rows[at], hides_families(trials) && at % 4 != 0};
  return drawn;
}

void find_neighbours(std::span<Trial> drawn, const Trials& trials, const HashIndex& index) {
#pragma omp parallel for schedule(dynamic, 16) if (trials.parallel)
  for (Trial& trial : drawn) {
    const auto point = trials.points[trial.row];
    const auto admits = [&](std::uint32_t row) {
      if (trial.stranger) return trials.points[row][*trials.family_axis] != point[*trials.family_axis];
      return row != trial.row &&
             (trials.dates.empty() || trials.dates[row].known <= trials.dates[trial.row].asked);
    };
    trial.neighbours = index.nearest({point, neighbour_count, false, admits});
  }
}

// The parameters are the log weights, then the slopes, then the log scatter. The loss is the negative log
// likelihood of a trial's cost, if it is a neighbour's, drawn by vote, plus heavy-tailed noise.
class Descent {
 public:
  Descent(const Points& points, Metric first, std::size_t trial_count, float friction)
      : metric(std::move(first)),
        points_(points),
        doubt_(1.0F / static_cast<float>(trial_count)),
        friction_(friction) {
    for (const float weight : metric.weights) parameters_.push_back(std::log(std::max(weight, 1e-6F)));
    parameters_.insert(parameters_.end(), metric.slopes.begin(), metric.slopes.end());
    parameters_.push_back(std::log(metric.scatter));
    prior_ = parameters_;
    gradient_ = momentum_ = energy_ = std::vector<float>(parameters_.size());
  }

  Metric metric;

  void add(const Trial& trial) {
    const std::size_t width = metric.width();
    const std::size_t count = trial.neighbours.size();
    if (count == 0) return;
    measure(trial);
    const float nearest = std::ranges::min(votes_);
    float all_votes = 0;
    float likelihood = 1e-30F;
    for (std::size_t at = 0; at < count; ++at) {
      votes_[at] = std::exp(std::max(nearest - votes_[at], -30.0F));
      const float spread = 1 + errors_[at] * errors_[at] / 3;
      all_votes += votes_[at];
      likelihood += credits_[at] = votes_[at] / (spread * spread);
    }
    for (std::size_t at = 0; at < count; ++at) {
      const float credit = credits_[at] / likelihood;
      const float surplus = credit - votes_[at] / all_votes;
      const float pull = credit * 4 * errors_[at] / (3 + errors_[at] * errors_[at]);
      const float* gaps = &gaps_[at * width];
      const float* stored = points_[trial.neighbours[at].row].data();
      const float* query = points_[trial.row].data();
#pragma omp simd
      for (std::size_t axis = 0; axis < width; ++axis) gradient_[axis] += surplus * gaps[axis];
#pragma omp simd
      for (std::size_t axis = 0; axis < metric.numbers; ++axis)
        gradient_[width + axis] -= pull / metric.scatter * (query[axis] - stored[axis]);
      gradient_.back() += credit - pull * errors_[at];
    }
  }

  // Adam. The fewer the trials, the more the parameters are held to where they began.
  void step(std::size_t batch, float rate) {
    const std::size_t width = metric.width();
    settled_ += 0.05F * (1 - settled_);
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      const bool is_slope = at >= width && at + 1 < parameters_.size();
      const float restraint =
          (is_slope ? slope_restraint : weight_restraint) * (parameters_[at] - prior_[at]);
      const float friction = is_slope ? friction_ * std::tanh(50 * parameters_[at]) : 0;
      const float slope = gradient_[at] / static_cast<float>(batch) + doubt_ * restraint + friction;
      momentum_[at] += 0.2F * (slope - momentum_[at]);
      energy_[at] += 0.05F * (slope * slope - energy_[at]);
      parameters_[at] -=
          (is_slope ? rate / 2 : rate) * momentum_[at] / (std::sqrt(energy_[at] / settled_) + 1e-4F);
      gradient_[at] = 0;
    }
    for (std::size_t axis = 0; axis < width; ++axis) {
      if (metric.weights[axis] > 0) metric.weights[axis] = std::exp(parameters_[axis]);
    }
    std::copy_n(parameters_.begin() + static_cast<std::ptrdiff_t>(width), metric.numbers,
                metric.slopes.begin());
    parameters_.back() = std::max(parameters_.back(), std::log(least_scatter));
    metric.scatter = std::exp(parameters_.back());
  }

 private:
  // Leaves each neighbour's distance in `votes_`, and its error, in scatters, in `errors_`.
  void measure(const Trial& trial) {
    const std::size_t width = metric.width();
    const std::size_t count = trial.neighbours.size();
    gaps_.resize(count * width);
    for (auto* each : {&votes_, &errors_, &credits_}) each->resize(count);
    const float* query = points_[trial.row].data();
    for (std::size_t at = 0; at < count; ++at) {
      const std::uint32_t row = trial.neighbours[at].row;
      const float* stored = points_[row].data();
      float error = points_.log_costs[trial.row] - points_.log_costs[row];
      float distance = 0;
      for (std::size_t axis = 0; axis < width; ++axis)
        distance += gaps_[at * width + axis] =
            metric.weights[axis] * metric.gap(axis, query[axis], stored[axis]);
      for (std::size_t axis = 0; axis < metric.numbers; ++axis)
        error -= metric.slopes[axis] * (query[axis] - stored[axis]);
      votes_[at] = distance;
      errors_[at] = error / metric.scatter;
    }
  }

  const Points& points_;
  float doubt_;
  float friction_;
  float settled_ = 0;
  std::vector<float> parameters_, prior_, gradient_, momentum_, energy_;
  std::vector<float> gaps_, votes_, errors_, credits_;
};

// The mean of min(predicted, true) / max(predicted, true), unscaled.
double agreement(std::span<const Trial> drawn, const Trials& trials, const Metric& metric,
                 const VoteRule& rule) {
  std::vector<float> ratios(drawn.size());
#pragma omp parallel for schedule(dynamic, 16) if (trials.parallel)
  for (std::size_t at = 0; at < drawn.size(); ++at) {
    const Trial& trial = drawn[at];
    if (trial.neighbours.empty()) continue;
    const Verdict verdict = vote(trials.points[trial.row], trial.neighbours, trials.points, metric, rule);
    ratios[at] = std::exp(-std::abs(verdict.log_cost - trials.points.log_costs[trial.row]));
  }
  return std::accumulate(ratios.begin(), ratios.end(), 0.0);
}

}  // namespace

Metric train_metric(const Trials& trials, Metric first) {
  auto drawn = draw_trials(trials);
  Descent descent(trials.points, std::move(first), drawn.size(),
                  hides_families(trials) ? family_friction : 0);
  const std::size_t batch = std::min(batch_size, drawn.size() / 4 + 1);
  const std::size_t steps = std::clamp<std::size_t>(drawn.size() / 12, 25, 150);
  std::size_t next = 0;
  for (int round = 0; round < rounds; ++round) {
    find_neighbours(drawn, trials, HashIndex(trials.points, descent.metric, trials.parallel));
    for (std::size_t step = 0; step < steps; ++step) {
      for (std::size_t at = 0; at < batch; ++at) descent.add(drawn[next++ % drawn.size()]);
      descent.step(batch, first_rate * static_cast<float>(rounds - round) / rounds);
    }
  }
  for (float& weight : descent.metric.weights) weight = weight < least_weight ? 0 : weight;
  return std::move(descent.metric);
}

VoteRule choose_vote_rule(const Trials& trials, const HashIndex& index) {
  auto drawn = draw_trials(trials);
  find_neighbours(drawn, trials, index);
  // From the broadest vote to the sharpest. A later rule has to be clearly better than an earlier one, since
  // the weights were fitted to these very rows.
  constexpr std::array<VoteRule, 6> rules = {
      {{0.35F, 0.1F, 4}, {0.6F, 0.15F, 4}, {1, 0.02F, 4}, {}, {1, 0.5F, 2}, {1.6F}}};
  VoteRule best;
  double best_score = hides_families(trials) ? 0 : agreement(drawn, trials, index.metric(), best);
  for (const VoteRule& rule : rules) {
    const double score = agreement(drawn, trials, index.metric(), rule);
    if (score <= 1.01 * best_score) continue;
    best_score = score;
    best = rule;
  }
  return best;
}

}  // namespace weft
