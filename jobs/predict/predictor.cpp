#include "jobs/predict/predictor.hpp"

#include "jobs/predict/statistics.hpp"
#include "jobs/predict/training.hpp"

namespace weft {
namespace {

constexpr std::size_t most_training_rows = 50'000;
constexpr std::size_t least_rule_trials = 24;  // Fewer would choose a rule by chance.

Points encode(const Attributes& attributes, const Examples& examples, std::span<const std::uint32_t> rows) {
  Points points;
  points.cells.reserve(rows.size() * attributes.first_metric().width());
  for (const auto row : rows) {
    const double date = examples.dates.empty() ? 0 : examples.dates[row].asked;
    attributes.append(examples.rows[row], date, examples.costs[row], points);
  }
  return points;
}

// A long history trains on a part: its latest rows if it has dates, since ages must keep their scale.
Metric learn_metric(const Attributes& attributes, const Examples& examples, const Effort& effort) {
  if (effort.trials == 0 || examples.size() < 3) return attributes.first_metric();
  auto rows = sample_rows(examples.size(), most_training_rows);
  std::span<const Dates> dates = examples.dates;
  if (!dates.empty()) {
    dates = dates.last(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) rows[at] = examples.size() - rows.size() + at;
  }
  const Points points = encode(attributes, examples, rows);
  return train_metric({points, dates, attributes.family_axis(), effort.trials, effort.parallel},
                      attributes.first_metric());
}

}  // namespace

Predictor::Predictor(const Examples& examples, Effort effort)
    : effort_(effort),
      attributes_(examples),
      points_(encode(attributes_, examples, sample_rows(examples.size(), examples.size()))),
      index_(points_, learn_metric(attributes_, examples, effort), effort.parallel) {
  if (std::min(effort.trials, examples.size()) < least_rule_trials) return;
  rule_ = choose_vote_rule(
      {points_, examples.dates, attributes_.family_axis(), effort.trials, effort.parallel}, index_);
}

void Predictor::add(std::span<const Value> row, double date, float cost) {
  attributes_.append(row, date, cost, points_);
  index_.add_last(points_);
}

Prediction Predictor::conclude(std::span<const float> point, std::span<const Neighbour> neighbours) const {
  const Verdict verdict = vote(point, neighbours, points_, index_.metric(), rule_);
  return {std::exp(verdict.log_cost), std::exp(verdict.log_high)};
}

Prediction Predictor::predict(std::span<const Value> row, double date, Lookup lookup) const {
  std::vector<float> point(points_.width);
  attributes_.encode_query(row, date, point);
  return conclude(point, index_.nearest({point, neighbour_count, lookup == Lookup::exact}));
}

std::vector<Prediction> Predictor::predict_all(const Rows& rows, double date, Lookup lookup) const {
  std::vector<Prediction> predictions(rows.count);
#pragma omp parallel for schedule(dynamic, 8) if (effort_.parallel)
  for (std::size_t row = 0; row < rows.count; ++row) predictions[row] = predict(rows[row], date, lookup);
  return predictions;
}

Prediction Predictor::predict_without(std::span<const Value> row, double date, float cost) const {
  std::vector<float> point(points_.width);
  attributes_.encode_query(row, date, point);
  auto neighbours = index_.nearest({point, neighbour_count});
  const auto own =
      std::ranges::find(neighbours, std::log(cost), [&](auto near) { return points_.log_costs[near.row]; });
  if (own != neighbours.end() && neighbours.size() > 1) neighbours.erase(own);
  return conclude(point, neighbours);
}

}  // namespace weft
