// The mixed distance between two rows, and the points that it works on.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace weft {

// A point has its normalised numbers, then its labels, then its date. Labels are floats too, so that one
// vectorised loop serves all three. Only a query has NaNs, for what it lacks.
struct Points {
  std::size_t width = 0;
  std::vector<float> cells;
  std::vector<float> log_costs;

  std::size_t size() const { return log_costs.size(); }
  std::span<const float> operator[](std::size_t row) const { return {cells.data() + row * width, width}; }
};

enum class AxisKind : std::uint8_t { number, label, date };

// What one axis adds to a distance, before its weight.
inline float number_gap(float query, float stored) { return std::abs(query - stored); }
inline float label_gap(float query, float stored) { return query != stored ? 1.0F : 0.0F; }
// About log2(1 + age), read off the float's bits, which needs no call and so vectorises.
inline float age_gap(float query, float stored) {
  const float age = 1 + std::abs(query - stored);
  return static_cast<float>(std::bit_cast<std::int32_t>(age) - std::bit_cast<std::int32_t>(1.0F)) * 0x1p-23F;
}

struct Metric {
  std::size_t numbers = 0;
  std::vector<float> weights;  // By axis. A neighbour's vote falls as exp(-distance).
  std::vector<float> slopes;   // By number: the trend of the log cost along it.
  std::vector<bool> fine;      // By axis: a label with so many values that a query's is often new.
  float scatter = 0.3F;        // Of the log cost among like rows.

  std::size_t width() const { return weights.size(); }
  AxisKind kind(std::size_t axis) const {
    if (axis < numbers) return AxisKind::number;
    return axis + 1 < width() ? AxisKind::label : AxisKind::date;
  }
  float gap(std::size_t axis, float query, float stored) const {
    if (axis < numbers) return number_gap(query, stored);
    return axis + 1 < width() ? label_gap(query, stored) : age_gap(query, stored);
  }
};

struct Neighbour {
  float distance = 0;
  std::uint32_t row = 0;

  // Among equals, the later row is the nearer.
  friend bool operator<(const Neighbour& a, const Neighbour& b) {
    return a.distance != b.distance ? a.distance < b.distance : a.row > b.row;
  }
};

}  // namespace weft
