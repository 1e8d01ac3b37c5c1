// Scores each attribute by how much it tells of the cost, and turns rows into points on the telling ones.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "jobs/predict/examples.hpp"
#include "jobs/predict/metric.hpp"

namespace weft {

class Attributes {
 public:
  // `examples` is not empty.
  explicit Attributes(const Examples& examples);

  // Weights from the scores alone.
  const Metric& first_metric() const { return metric_; }
  // The label axis that groups the rows most finely, such as the input that many rows were measured on.
  std::optional<std::size_t> family_axis() const { return family_axis_; }

  void encode_query(std::span<const Value> row, double date, std::span<float> point) const;
  void append(std::span<const Value> row, double date, float cost, Points& points) const;

 private:
  struct Axis {
    std::size_t column = 0;
    float unit = 1;  // A number is on a logarithmic scale above this size.
    float mean = 0;
    float spread = 1;
  };
  struct Column;

  static Column survey(const Examples& examples, std::size_t column, std::span<const std::uint32_t> sample,
                       std::span<const float> log_costs);
  void choose_numbers(std::span<const Column> columns);
  void choose_labels(std::span<const Column> columns);

  std::vector<Axis> axes_;  // Without the date.
  Metric metric_;
  std::optional<std::size_t> family_axis_;
  double last_date_ = 0;
  float least_cost_ = 1;
};

}  // namespace weft
