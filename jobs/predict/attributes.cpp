#include "jobs/predict/attributes.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "jobs/predict/statistics.hpp"

namespace weft {
namespace {

constexpr std::size_t surveyed_rows = 8192;
constexpr std::size_t most_axes_of_a_kind = 24;
constexpr std::size_t most_coarse_values = 16;
constexpr float absent_label = -1;

float stretch(float number, float unit) {
  return std::copysign(std::log(1 + std::min(std::abs(number) / unit, 1e30F)), number);
}

// A normal, positive float, so that equality of floats is equality of labels.
float as_float(std::uint32_t label) { return std::bit_cast<float>((label >> 2U) + 0x20000000U); }

struct Grouping {
  std::size_t groups = 0;
  float hub_share = 0;  // Of the rows, those whose value another row holds too.
  float score = 0;      // The share of the costs' variance that the groups explain.
};

// Rows that are alone in their group say nothing, so the score rests on the others.
Grouping group_costs(std::vector<std::pair<std::uint32_t, float>>& keyed) {
  std::ranges::sort(keyed);
  Moments all;
  double within = 0;
  std::size_t groups = 0;
  std::size_t shared = 0;
  for (std::size_t at = 0; at < keyed.size(); ++groups) {
    Moments group;
    for (const auto key = keyed[at].first; at < keyed.size() && keyed[at].first == key; ++at) {
      group.add(keyed[at].second);
      all.add(keyed[at].second);
    }
    within += group.squares;
    if (group.count > 1) shared += static_cast<std::size_t>(group.count);
  }
  const auto freedom = static_cast<double>(keyed.size() - groups);
  const double score = freedom == 0 ? 1 : 1 - within / freedom / std::max(all.variance(), 1e-12);
  return {groups, static_cast<float>(shared) / static_cast<float>(std::max<std::size_t>(keyed.size(), 1)),
          static_cast<float>(std::clamp(score, 0.0, 1.0))};
}

template <class Item, class Score>
void keep_most_telling(std::vector<Item>& items, Score score) {
  std::ranges::sort(items, {}, [&](Item item) { return std::pair(-std::invoke(score, item), item); });
  items.resize(std::min(items.size(), most_axes_of_a_kind));
}

}  // namespace

struct Attributes::Column {
  Axis axis;
  bool numeric = false;
  bool has_gaps = false;
  float number_score = 0;
  Grouping by_label;
};

Attributes::Column Attributes::survey(const Examples& examples, std::size_t column,
                                      std::span<const std::uint32_t> sample,
                                      std::span<const float> log_costs) {
  Column found{.axis = {column}};
  std::vector<std::pair<std::uint32_t, float>> keyed;
  std::vector<std::pair<float, float>> numbers;
  std::vector<float> sizes;
  for (std::size_t at = 0; at < sample.size(); ++at) {
    const Value value = examples.rows[sample[at]][column];
    if (value.is_missing()) continue;
    keyed.emplace_back(value.label, log_costs[at]);
    if (value.is_number()) numbers.emplace_back(value.number, log_costs[at]);
    if (value.is_number() && value.number != 0) sizes.push_back(std::abs(value.number));
  }
  found.has_gaps = keyed.size() < sample.size();
  found.by_label = group_costs(keyed);
  if (sizes.empty() || numbers.size() * 2 <= keyed.size()) return found;

  found.axis.unit = std::max(quantile(sizes, 0.02) / 8, 1e-30F);
  std::ranges::sort(numbers);
  const std::size_t bin_size = std::max<std::size_t>(3, numbers.size() / 16);
  Moments stretched;
  keyed.clear();
  for (std::size_t at = 0, bin = 0; at < numbers.size(); ++at) {
    if (at == 0 || numbers[at].first != numbers[at - 1].first) bin = at / bin_size;
    keyed.emplace_back(bin, numbers[at].second);
    stretched.add(stretch(numbers[at].first, found.axis.unit));
  }
  found.axis.mean = static_cast<float>(stretched.mean);
  // By its deviation alone, a number that is nearly always the same would put the exceptions so far out that
  // the least error in its slope would ruin their predictions.
  const float range =
      stretch(numbers.back().first, found.axis.unit) - stretch(numbers.front().first, found.axis.unit);
  found.axis.spread = std::max(static_cast<float>(std::sqrt(stretched.variance())), range / 4);
  found.numeric = found.axis.spread > 1e-6F;
  found.number_score = group_costs(keyed).score;
  return found;
}

void Attributes::choose_numbers(std::span<const Column> columns) {
  std::vector<const Column*> chosen;
  for (const Column& column : columns) {
    if (column.numeric) chosen.push_back(&column);
  }
  keep_most_telling(chosen, &Column::number_score);
  for (const Column* column : chosen) {
    axes_.push_back(column->axis);
    metric_.weights.push_back(0.3F + 3 * column->number_score);
    metric_.fine.push_back(false);
  }
  metric_.numbers = chosen.size();
  metric_.slopes.resize(chosen.size());
}

// A number also gets a label where its values form hubs: asking for exactly the same can mean more than
// asking for nearly the same.
void Attributes::choose_labels(std::span<const Column> columns) {
  std::vector<const Column*> chosen;
  for (const Column& column : columns) {
    const bool varies = column.by_label.groups > (column.has_gaps ? 0 : 1);
    const bool has_hubs = column.by_label.groups > 2 && column.by_label.hub_share > 0.5F;
    // Columns that group the rows alike, such as the properties of one input, need one label between them.
    const auto is_twin = [&](const Column* other) {
      return column.numeric && other->by_label.groups == column.by_label.groups &&
             std::abs(other->by_label.score - column.by_label.score) < 1e-6F;
    };
    if (varies && (!column.numeric || has_hubs) && std::ranges::none_of(chosen, is_twin))
      chosen.push_back(&column);
  }
  keep_most_telling(chosen, [](const Column* column) { return column->by_label.score; });
  std::size_t most_groups = most_coarse_values;
  for (const Column* column : chosen) {
    const Grouping& labels = column->by_label;
    if (labels.hub_share > 0.5F && labels.groups > most_groups) {
      most_groups = labels.groups;
      family_axis_ = axes_.size();
    }
    axes_.push_back(column->axis);
    // The one row with a query's rare label has to outvote all the rows that lack it.
    const float rarity = std::log(static_cast<float>(labels.groups));
    metric_.weights.push_back(column->numeric ? 0.2F : 0.5F + labels.score * (4 + rarity));
    metric_.fine.push_back(labels.groups > most_coarse_values);
  }
}

Attributes::Attributes(const Examples& examples) {
  float least = std::numeric_limits<float>::max();
  for (const float cost : examples.costs) least = cost > 0 ? std::min(least, cost) : least;
  least_cost_ = least == std::numeric_limits<float>::max() ? 1e-9F : least;
  if (!examples.dates.empty()) last_date_ = examples.dates.back().asked;

  const auto sample = sample_rows(examples.size(), surveyed_rows);
  std::vector<float> log_costs;
  log_costs.reserve(sample.size());
  for (const auto row : sample) log_costs.push_back(std::log(std::max(examples.costs[row], least_cost_)));
  std::vector<Column> columns;
  columns.reserve(examples.rows.width);
  for (std::size_t column = 0; column < examples.rows.width; ++column)
    columns.push_back(survey(examples, column, sample, log_costs));
  choose_numbers(columns);
  choose_labels(columns);
  metric_.weights.push_back(examples.dates.empty() ? 0 : 0.5F);
  metric_.fine.push_back(false);
}

void Attributes::encode_query(std::span<const Value> row, double date, std::span<float> point) const {
  for (std::size_t at = 0; at < axes_.size(); ++at) {
    const Axis& axis = axes_[at];
    const Value value = row[axis.column];
    if (at < metric_.numbers) {
      point[at] = (stretch(value.number, axis.unit) - axis.mean) / axis.spread;
    } else {
      point[at] = value.is_missing() ? value.number : as_float(value.label);
    }
  }
  point[axes_.size()] = static_cast<float>(date - last_date_);
}

void Attributes::append(std::span<const Value> row, double date, float cost, Points& points) const {
  points.width = metric_.width();
  points.cells.resize(points.cells.size() + points.width);
  const auto point = std::span(points.cells).last(points.width);
  encode_query(row, date, point);
  for (std::size_t at = 0; at < axes_.size(); ++at) {
    if (std::isnan(point[at])) point[at] = at < metric_.numbers ? 0 : absent_label;
  }
  points.log_costs.push_back(std::log(cost > 0 ? cost : least_cost_));
}

}  // namespace weft
