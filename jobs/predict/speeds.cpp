#include "jobs/predict/speeds.hpp"

#include <cmath>

namespace weft {
namespace {

constexpr double least_difference = 0.14;  // About 15%.

// A difference in log time, and the inverse of its variance.
struct Difference {
  double size = 0;
  double precision = 0;

  double deviations(double from = 0) const { return std::abs(size - from) * std::sqrt(precision); }
  bool is_clear(double threshold) const {
    return std::abs(size) > least_difference && deviations() > threshold;
  }
};

// A kind that is slow everywhere has more work than was thought, which says nothing of any agent. So agents
// are compared with the middle one or, where work was stated, with those that bear it out.
double reference(const SpeedEvidence& kind) {
  std::vector<double> means;
  std::size_t as_stated = 0;
  for (const auto& [agent, overrun] : kind.overruns) {
    means.push_back(overrun.mean);
    if (std::abs(overrun.mean) < least_difference / 2) ++as_stated;
  }
  return kind.stated && as_stated * 4 >= means.size() ? 0 : quantile(means, 0.49);
}

std::map<std::uint32_t, Difference> compare_agents(const SpeedEvidence& kind) {
  double squares = 0;
  double freedom = 0;
  for (const auto& [agent, overrun] : kind.overruns) {
    squares += overrun.squares;
    freedom += overrun.count - 1;
  }
  if (kind.overruns.size() < 2 || freedom < 2) return {};
  // Few measurements may agree by luck, so some noise is assumed until there are many.
  const double variance = (squares + 0.1) / freedom;
  const double centre = reference(kind);
  const double all = freedom + static_cast<double>(kind.overruns.size());
  std::map<std::uint32_t, Difference> differences;
  for (const auto& [agent, overrun] : kind.overruns)
    differences[agent] = {overrun.mean - centre, 1 / (variance * (1 / overrun.count + 2 / all))};
  return differences;
}

}  // namespace

bool speeds_differ(const SpeedFactors& a, const SpeedFactors& b) {
  const auto departs = [](const SpeedFactors& from, const SpeedFactors& to) {
    return std::ranges::any_of(from, [&](const auto& entry) {
      const auto other = to.find(entry.first);
      return std::abs(std::log(entry.second / (other == to.end() ? 1 : other->second))) > least_difference;
    });
  };
  return departs(a, b) || departs(b, a);
}

std::vector<SpeedFactors> learn_speeds(std::span<const SpeedEvidence> kinds) {
  std::vector<std::map<std::uint32_t, Difference>> differences;
  std::map<std::uint32_t, std::vector<Difference>> by_agent;
  double pairs = 1;
  for (const SpeedEvidence& kind : kinds) {
    differences.push_back(compare_agents(kind));
    for (const auto& [agent, difference] : differences.back()) by_agent[agent].push_back(difference);
    pairs += static_cast<double>(differences.back().size());
  }
  // Among many pairs of agent and kind, some stand out by chance.
  const double threshold = 1.5 + std::sqrt(2 * std::log(pairs));

  std::vector<SpeedFactors> factors(kinds.size());
  for (const auto& [agent, own] : by_agent) {
    Difference overall;
    for (const Difference& one : own) {
      overall.precision += one.precision;
      overall.size += (one.size - overall.size) * one.precision / overall.precision;
    }
    const auto agrees = [&](const Difference& one) { return one.deviations(overall.size) < 3; };
    if (own.size() < 2 || !overall.is_clear(threshold) || !std::ranges::all_of(own, agrees)) continue;
    for (SpeedFactors& kind : factors) kind[agent] = std::exp(-overall.size);
  }
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    for (const auto& [agent, difference] : differences[kind]) {
      if (difference.is_clear(threshold)) factors[kind][agent] = std::exp(-difference.size);
    }
  }
  return factors;
}

}  // namespace weft
