// Learns how much each attribute matters, by predicting some rows of the history from the others.
#pragma once

#include <optional>
#include <span>

#include "jobs/predict/examples.hpp"
#include "jobs/predict/hash_index.hpp"
#include "jobs/predict/vote.hpp"

namespace weft {

inline constexpr std::size_t neighbour_count = 64;

struct Trials {
  const Points& points;
  std::span<const Dates> dates;  // If there are any, a row is predicted only from those known in time.
  std::optional<std::size_t> family_axis;
  std::size_t count = 0;  // How many rows to try, at most.
  bool parallel = false;
};

// Moves weights, slopes and scatter toward those under which neighbours best foretell the tried rows.
Metric train_metric(const Trials& trials, Metric first);

// The rule under which the tried rows are predicted best.
VoteRule choose_vote_rule(const Trials& trials, const HashIndex& index);

}  // namespace weft
