#include "jobs/predict/vote.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace weft {
namespace {

constexpr float least_vote = 1e-3F;
constexpr float longest_carry = 7;  // A trend is followed for a factor of about a thousand at most.

using Column = std::vector<float>;

float dot(const Column& a, const Column& b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t at = 0; at < a.size(); ++at) sum += a[at] * b[at];
  return sum;
}

// Fits a plane to the opinions by ridge regression, one axis at a time, and takes its tilt out of them.
void level(Column& opinions, const Column& votes, const std::vector<Column>& offsets, float stiffness) {
  std::vector<Column> levers = offsets;
  Column inertia(offsets.size());
  Column tilts(offsets.size());
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
    const float centre = dot(votes, offsets[axis]);
    for (std::size_t at = 0; at < votes.size(); ++at)
      levers[axis][at] = votes[at] * (offsets[axis][at] - centre);
    inertia[axis] = dot(levers[axis], offsets[axis]) + stiffness;
  }
  for (int sweep = 0; sweep < 6; ++sweep) {
    for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
      const float step = (dot(levers[axis], opinions) - stiffness * tilts[axis]) / inertia[axis];
      tilts[axis] += step;
#pragma omp simd
      for (std::size_t at = 0; at < votes.size(); ++at) opinions[at] -= step * offsets[axis][at];
    }
  }
}

// Rows are in order of time. A vote counts for less once later rows, about as near, have superseded it.
void favour_latest(Column& votes, std::span<const Neighbour> neighbours) {
  const Column plain = votes;
  std::vector<std::uint32_t> rows(votes.size());
  for (std::size_t at = 0; at < votes.size(); ++at) rows[at] = neighbours[at].row;
  for (std::size_t at = 0; at < votes.size(); ++at) {
    float later = 0;
#pragma omp simd reduction(+ : later)
    for (std::size_t other = 0; other < votes.size(); ++other) {
      const float share = plain[other] < plain[at] ? plain[other] : plain[at];
      later += rows[other] > rows[at] ? share : 0;
    }
    votes[at] *= std::pow(1 + later / plain[at], -0.2F);
  }
}

// The votes for `centre`, and the mean of the opinions that cast them.
std::pair<float, float> support(const Column& opinions, const Column& votes, float centre, float width) {
  float total = 0;
  float sum = 0;
  const float sharpness = 1 / width;
#pragma omp simd reduction(+ : total, sum)
  for (std::size_t at = 0; at < votes.size(); ++at) {
    const float gap = (opinions[at] - centre) * sharpness;
    const float share = votes[at] / (1 + gap * gap);
    total += share;
    sum += share * opinions[at];
  }
  return {total, sum / total};
}

float densest(const Column& opinions, const Column& votes, float width) {
  std::pair<float, float> best{0, opinions.front()};
  for (std::size_t at = 0; at < std::min<std::size_t>(opinions.size(), 24); ++at)
    best = std::max(best, support(opinions, votes, opinions[at], width));
  for (int step = 0; step < 2; ++step) best = support(opinions, votes, best.second, width);
  return best.second;
}

}  // namespace

Verdict vote(std::span<const float> query, std::span<const Neighbour> neighbours, const Points& points,
             const Metric& metric, const VoteRule& rule) {
  Column votes;
  votes.reserve(neighbours.size());
  for (const Neighbour& neighbour : neighbours) {
    const float share = std::exp(rule.sharpness * (neighbours.front().distance - neighbour.distance));
    if (share < least_vote) break;
    votes.push_back(share);
  }
  if (metric.weights.back() > 0) favour_latest(votes, neighbours);
  const float total = std::accumulate(votes.begin(), votes.end(), 0.0F);
  for (float& share : votes) share /= total;

  Column opinions(votes.size());
  std::vector<Column> offsets;
  for (std::size_t axis = 0; axis < metric.numbers; ++axis) {
    if (std::isnan(query[axis])) continue;
    const bool tilts = rule.stiffness > 0 && metric.weights[axis] > 0;
    if (tilts) offsets.emplace_back(votes.size());
    for (std::size_t at = 0; at < votes.size(); ++at) {
      const float offset = points[neighbours[at].row][axis] - query[axis];
      opinions[at] -= metric.slopes[axis] * offset;
      if (tilts) offsets.back()[at] = offset * metric.weights[axis];
    }
  }
  for (std::size_t at = 0; at < votes.size(); ++at) opinions[at] += points.log_costs[neighbours[at].row];
  if (!offsets.empty()) level(opinions, votes, offsets, rule.stiffness);

  float high = -INFINITY;
  for (std::size_t at = 0; at < votes.size(); ++at) {
    const float own = points.log_costs[neighbours[at].row];
    opinions[at] = std::clamp(opinions[at], own - longest_carry, own + longest_carry);
    if (votes[at] * 10 >= votes.front()) high = std::max(high, opinions[at]);
  }
  const float centre = densest(opinions, votes, rule.tolerance * metric.scatter);
  return {centre, std::max(high, centre)};
}

}  // namespace weft
