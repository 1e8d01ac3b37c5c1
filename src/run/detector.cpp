#include "src/run/detector.hpp"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

constexpr Seconds probe_after{0.35};
constexpr Seconds overdue_after{0.55};
constexpr double silence_per_lease = 0.75;

}  // namespace

void Detector::watch(std::span<const AgentId> agents) {
  const std::scoped_lock lock(mutex_);
  for (auto& [agent, vigil] : vigils_) vigil.reported &= std::exchange(vigil.watched, false);
  for (const AgentId agent : agents) vigils_[agent].watched = true;
}

Detector::Findings Detector::check(Seconds now, const std::function<std::uint64_t(AgentId)>& pulse_of) {
  const std::scoped_lock lock(mutex_);
  const Seconds passed = std::max(now - std::exchange(checked_, now), Seconds{0});
  const bool was_stalled = passed > lease_ / 4;
  Findings findings;
  // Kept until now, so that an agent dropped and added again between two checks keeps its timer.
  std::erase_if(vigils_, [](const auto& entry) { return !entry.second.watched; });
  for (auto& [agent, vigil] : vigils_) {
    const std::uint64_t pulse = pulse_of(agent);
    vigil.quiet += std::min(passed, 2 * period);
    if (std::exchange(vigil.pulse, pulse) != pulse || was_stalled) vigil.quiet = vigil.quiet_at_probe = {};
    if (vigil.reported) continue;
    if (vigil.quiet >= lease_ * silence_per_lease) {
      vigil.reported = true;
      findings.silent.push_back(agent);
    } else if (vigil.quiet >= 2 * vigil.quiet_at_probe + probe_after) {
      vigil.quiet_at_probe = vigil.quiet;
      findings.to_probe.push_back(agent);
    }
  }
  return findings;
}

std::vector<AgentId> Detector::overdue() {
  const std::scoped_lock lock(mutex_);
  std::vector<AgentId> agents;
  for (const auto& [agent, vigil] : vigils_) {
    if (vigil.watched && !vigil.reported && vigil.quiet >= overdue_after) agents.push_back(agent);
  }
  return agents;
}

bool Detector::settle(AgentId agent) {
  const std::scoped_lock lock(mutex_);
  const auto found = vigils_.find(agent);
  return found != vigils_.end() && found->second.watched && !std::exchange(found->second.reported, true);
}

}  // namespace weft
