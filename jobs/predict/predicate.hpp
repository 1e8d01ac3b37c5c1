// Finite predicates: the yes-or-no tests whose answers make up a point's hash key.
#pragma once

#include <optional>
#include <span>

#include "jobs/predict/metric.hpp"

namespace weft {

struct Predicate {
  enum class Kind : std::uint8_t {
    hub,        // The label is `value`, which many rows hold.
    label_bit,  // One bit of the label's hash, where no value is dense enough to be a hub.
    above,      // The number or date is at least `value`.
  };

  Kind kind = Kind::above;
  std::uint32_t axis = 0;
  std::uint32_t seed = 0;  // Picks the bit.
  float value = 0;
  float below = 0;  // The largest value seen on the other side.

  bool holds(float coordinate) const;
  // About the least that a query's distance grows for looking on the side where it does not lie.
  float crossing_gap(float coordinate, const Metric& metric) const;
};

// The predicate that best parts those rows, by how many pairs it separates and how much its axis weighs.
// None if they agree on every axis that has weight.
std::optional<Predicate> choose_predicate(const Points& points, std::span<const std::uint32_t> rows,
                                          const Metric& metric, std::span<const float> weights,
                                          std::uint32_t seed);

}  // namespace weft
