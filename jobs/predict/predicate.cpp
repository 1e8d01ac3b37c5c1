#include "jobs/predict/predicate.hpp"

#include <algorithm>
#include <vector>

#include "jobs/predict/statistics.hpp"

namespace weft {
namespace {

constexpr std::size_t sampled_rows = 24;
constexpr float least_hub_density = 0.25F;

struct Proposal {
  Predicate predicate;
  float gain = 0;
};

float separated_pairs(std::size_t on_one_side, std::size_t all) {
  const float share = static_cast<float>(on_one_side) / static_cast<float>(all);
  return 2 * share * (1 - share);
}

Proposal propose_for_label(std::span<const float> sorted, std::uint32_t axis, std::uint32_t seed) {
  Predicate predicate{Predicate::Kind::hub, axis, seed};
  std::size_t holders = 0;
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end] == sorted[first]) ++end;
    if (end - first <= holders) continue;
    holders = end - first;
    predicate.value = sorted[first];
  }
  if (static_cast<float>(holders) < least_hub_density * static_cast<float>(sorted.size())) {
    const Predicate bit{Predicate::Kind::label_bit, axis, seed};
    const std::size_t set = std::ranges::count_if(sorted, [&](float label) { return bit.holds(label); });
    if (set != 0 && set != sorted.size()) return {bit, separated_pairs(set, sorted.size())};
  }
  return {predicate, separated_pairs(holders, sorted.size())};
}

Proposal propose_threshold(std::span<const float> sorted, std::uint32_t axis, const Metric& metric) {
  const float middle = sorted[sorted.size() / 2];
  const std::size_t before = std::ranges::lower_bound(sorted, middle) - sorted.begin();
  const std::size_t after = std::ranges::upper_bound(sorted, middle) - sorted.begin();
  const std::size_t cut = before > sorted.size() - after ? before : after;
  const Predicate predicate{Predicate::Kind::above, axis, 0, sorted[cut], sorted[cut - 1]};
  float gaps = 0;
  for (const float coordinate : sorted) gaps += predicate.crossing_gap(coordinate, metric);
  // Ages count by their logarithm, so halving a span of dates gains one unit, however long it is.
  const float gap = std::min(gaps / static_cast<float>(sorted.size()),
                             metric.kind(axis) == AxisKind::date ? 1.0F : INFINITY);
  return {predicate, separated_pairs(cut, sorted.size()) * gap};
}

Proposal propose(const Points& points, std::span<const std::uint32_t> rows, const Metric& metric,
                 std::span<const float> weights, std::uint32_t seed) {
  Proposal best;
  std::vector<float> sorted(rows.size());
  for (std::uint32_t axis = 0; axis < metric.width(); ++axis) {
    const bool is_label = metric.kind(axis) == AxisKind::label;
    if (weights[axis] == 0 || (is_label && weights[axis] / 2 <= best.gain)) continue;
    for (std::size_t at = 0; at < rows.size(); ++at) sorted[at] = points[rows[at]][axis];
    const auto [least, most] = std::ranges::minmax(sorted);
    if (least == most || weights[axis] / 2 * metric.gap(axis, most, least) <= best.gain) continue;
    std::ranges::sort(sorted);
    Proposal proposal =
        is_label ? propose_for_label(sorted, axis, seed) : propose_threshold(sorted, axis, metric);
    proposal.gain *= weights[axis];
    if (proposal.gain > best.gain) best = proposal;
  }
  return best;
}

}  // namespace

bool Predicate::holds(float coordinate) const {
  if (kind == Kind::above) return coordinate >= value;
  if (kind == Kind::hub) return coordinate == value;
  return scramble(std::uint64_t{seed} << 32U | std::bit_cast<std::uint32_t>(coordinate)) >> 31U != 0;
}

float Predicate::crossing_gap(float coordinate, const Metric& metric) const {
  if (kind != Kind::above) return 1;
  return metric.gap(axis, coordinate, holds(coordinate) ? below : value);
}

std::optional<Predicate> choose_predicate(const Points& points, std::span<const std::uint32_t> rows,
                                          const Metric& metric, std::span<const float> weights,
                                          std::uint32_t seed) {
  auto sample = sample_rows(rows.size(), rows.size() > 1024 ? 4 * sampled_rows : sampled_rows);
  for (auto& row : sample) row = rows[row];
  Proposal best = propose(points, sample, metric, weights, seed);
  if (best.gain == 0) best = propose(points, rows, metric, weights, seed);
  return best.gain > 0 ? std::optional(best.predicate) : std::nullopt;
}

}  // namespace weft
