#include "mpi_agents/board/classifier.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace weft {
namespace {

// Equal for amounts within a factor of two. 0 stands alone.
std::uint32_t magnitude(std::int64_t amount, std::int64_t unit) {
  return amount == 0 ? 0 : 1 + std::bit_width(static_cast<std::uint64_t>((amount - 1) / unit));
}

}  // namespace

std::vector<Tokens> distinct_capacities(const Cluster& cluster) {
  std::set<std::array<std::int64_t, 4>> seen;
  std::vector<Tokens> distinct;
  for (const Resource& agent : cluster.agents) {
    const Tokens& room = agent.capacity;
    if (seen.insert({room.millicpus, room.memory_bytes, room.gpus, room.io}).second) distinct.push_back(room);
  }
  return distinct;
}

Classifier::Classifier(PlanDraft& draft)
    : draft_(draft), cluster_(draft.inputs.cluster), capacities_(distinct_capacities(cluster_)) {
  for (const LearntSpeed& speed : draft.inputs.forecast.speeds) learnt_.emplace(speed.type, &speed);
  types_matter_ = !learnt_.empty() ||
                  std::ranges::any_of(cluster_.agents, [](const auto& one) { return !one.speeds.empty(); });
  for (const Resource& agent : cluster_.agents) thresholds_.push_back(agent.min_price);
  std::ranges::sort(thresholds_);
}

std::uint32_t Classifier::profile_of(std::string_view type) {
  const auto [known, is_new] = profile_by_type_.try_emplace(types_matter_ ? type : "");
  if (!is_new) return known->second;
  std::vector<float> speeds(cluster_.agents.size());
  for (const AgentId agent : draft_.seated)
    speeds[agent] = static_cast<float>(cluster_.agents[agent].speed(type));
  for (auto [each, end] = learnt_.equal_range(type); each != end; ++each) {
    speeds[each->second->agent] *= static_cast<float>(each->second->factor);
  }
  return known->second = profile_with(speeds);
}

std::uint32_t Classifier::profile_with(const std::vector<float>& speeds) {
  const auto [profile, added] = profile_by_speeds_.try_emplace(speeds, profile_by_speeds_.size());
  if (added) draft_.speeds.insert(draft_.speeds.end(), speeds.begin(), speeds.end());
  return profile->second;
}

std::uint32_t Classifier::fit_of(const Tokens& need) {
  if (capacities_.size() == 1) return need.fits_in(capacities_.front()) ? 1 : 0;
  std::vector<bool> fits;
  fits.reserve(capacities_.size());
  for (const Tokens& room : capacities_) fits.push_back(need.fits_in(room));
  return fits_.try_emplace(std::move(fits), fits_.size()).first->second;
}

TaskClass Classifier::make_class(std::uint32_t profile, const Tokens& need, double price) const {
  TaskClass kind{.profile = profile, .sample = need, .least = need, .price = price};
  double speed_sum = 0;
  std::size_t takers = 0;
  for (const AgentId agent : draft_.seated) {
    const double speed = draft_.speed(profile, agent);
    if (!would_take(cluster_.agents[agent], speed, need, price)) continue;
    kind.best_speed = std::max(kind.best_speed, speed);
    speed_sum += speed;
    ++takers;
  }
  kind.typical_speed = takers == 0 ? 1 : speed_sum / takers;
  return kind;
}

std::uint32_t Classifier::classify(const Traits& traits, std::string_view type, std::int64_t learnt_bytes,
                                   double price) {
  const Tokens& need = traits.tokens;
  // Any agent resolves a join, whatever types it runs.
  const std::uint32_t profile = traits.kind == CommandKind::join
                                    ? profile_with(std::vector<float>(cluster_.agents.size(), 1))
                                    : profile_of(type);
  constexpr std::int64_t memory_unit = std::int64_t{256} << 20;
  const std::array key{
      profile,
      fit_of(need),
      static_cast<std::uint32_t>(std::ranges::upper_bound(thresholds_, price) - thresholds_.begin()),
      magnitude(need.millicpus, millicpus_per_cpu / 8),
      std::max(1U, magnitude(need.memory_bytes != 0 ? need.memory_bytes : learnt_bytes, memory_unit)),
      magnitude(need.gpus, 1),
      magnitude(need.io, 1)};
  const auto [entry, added] = class_by_key_.try_emplace(key, draft_.classes.size());
  if (added) draft_.classes.push_back(make_class(profile, need, price));
  Tokens& least = draft_.classes[entry->second].least;
  for (const auto kind : {&Tokens::millicpus, &Tokens::memory_bytes, &Tokens::gpus, &Tokens::io}) {
    least.*kind = std::min(least.*kind, need.*kind);
  }
  return entry->second;
}

Refusal::Cause Classifier::why_refused(const TaskClass& kind) const {
  auto cause = Refusal::Cause::type;
  for (const AgentId agent : draft_.seated) {
    if (draft_.speed(kind.profile, agent) <= 0) continue;
    if (kind.sample.fits_in(cluster_.agents[agent].capacity)) return Refusal::Cause::price;
    cause = Refusal::Cause::size;
  }
  return cause;
}

}  // namespace weft
