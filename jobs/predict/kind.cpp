#include "jobs/predict/kind.hpp"

#include <algorithm>
#include <utility>

#include "jobs/predict/task_metadata.hpp"

namespace weft {
namespace {

constexpr std::size_t most_lasting = 4096;
constexpr std::size_t most_brief = 128;
constexpr std::size_t recalled_per_query = 128;
constexpr std::size_t most_residuals = 2048;
constexpr double least_seconds_to_train = 5;

double factor_in(const auto& factors, std::uint32_t key) {
  const auto found = factors.find(key);
  return found == factors.end() ? 1 : found->second;
}

}  // namespace

Observation* Kind::admit(bool brief, bool to_save) {
  Reservoir& reservoir = brief ? brief_ : lasting_;
  const std::size_t room = brief ? most_brief : most_lasting;
  ++arrivals_;
  ++reservoir.offered;
  const std::size_t place =
      reservoir.kept.size() < room ? reservoir.kept.size() : scramble(arrivals_) % reservoir.offered;
  if (place >= room) return nullptr;
  if (place == reservoir.kept.size()) reservoir.kept.emplace_back();
  reservoir.kept[place] = {{}, arrivals_, to_save};
  return &reservoir.kept[place].observation;
}

std::vector<Observation> Kind::take_unsaved(std::uint64_t run) {
  std::vector<Observation> unsaved;
  for (Reservoir* reservoir : {&brief_, &lasting_}) {
    for (Kept& kept : reservoir->kept) {
      if (!std::exchange(kept.to_save, false)) continue;
      unsaved.push_back(kept.observation);
      unsaved.back().run = run;
      unsaved.back().agent = no_agent;
    }
  }
  return unsaved;
}

void Kind::expect(Demand demand) {
  const bool was_cut =
      demand_.queries <= few_queries && !std::ranges::includes(demand_.identities, demand.identities);
  const bool wants_more =
      (demand.wanted.times && !demand_.wanted.times) || (demand.wanted.memory && !demand_.wanted.memory);
  if (demand.queries > 4 * demand_.queries || was_cut || wants_more) model_.reset();
  if (!model_) demand_ = std::move(demand);
}

std::vector<const Observation*> Kind::observations() const {
  const bool is_cut = demand_.queries <= few_queries && !past_.empty() && past_.front().run != 0;
  const std::size_t recalled =
      is_cut ? std::max<std::size_t>(demand_.queries, 1) * recalled_per_query : past_.size();
  std::vector<const Observation*> all;
  for (std::size_t at = 0; at < past_.size(); ++at) {
    if (at + recalled >= past_.size() ||
        std::ranges::binary_search(demand_.identities, identity_of(past_[at].metadata)))
      all.push_back(&past_[at]);
  }
  for (const Reservoir* reservoir : {&brief_, &lasting_}) {
    for (const Kept& kept : reservoir->kept) all.push_back(&kept.observation);
  }
  return all;
}

KindModel::Sample Kind::sample_of(const Observation& seen) const {
  const double factor =
      seen.agent != no_agent ? factor_in(speeds_, seen.agent) : factor_in(host_speeds_, seen.host);
  return {&seen, static_cast<float>(seen.seconds * factor)};
}

void Kind::fit() {
  std::vector<KindModel::Sample> samples;
  Moments seconds;
  for (const Observation* seen : observations()) {
    samples.push_back(sample_of(*seen));
    seconds.add(seen->seconds);
  }
  // Whoever hands over a table wants it used in full. Otherwise training is kept in proportion to the work.
  const bool has_table = !past_.empty() && past_.front().run == 0;
  const bool repays = seconds.mean * static_cast<double>(demand_.queries) > least_seconds_to_train;
  const std::size_t trials =
      has_table ? Effort().trials : std::clamp<std::size_t>(8 * demand_.queries, 16, 384);
  model_.emplace(samples, present_run,
                 Effort{has_table || repays ? std::min(trials, demand_.most_trials) : 0, false},
                 demand_.wanted);
  arrivals_fitted_ = arrivals_added_ = arrivals_;
}

const KindModel& Kind::model() {
  const bool outgrown = model_ && (arrivals_ - arrivals_fitted_) * 8 > model_->size();
  if (!model_ || outgrown || (model_->is_uniform() && arrivals_ > arrivals_fitted_)) fit();
  for (const Kept& kept : lasting_.kept) {
    if (kept.arrival > arrivals_added_) model_->add(sample_of(kept.observation));
  }
  arrivals_added_ = arrivals_;
  return *model_;
}

// Earlier runs speak of hosts, and so of every agent that is now on one.
SpeedEvidence Kind::speed_evidence(const AgentsByHost& hosts) {
  const auto all = observations();
  const auto tells = [&](const Observation* seen) {
    return seen->seconds > brief_seconds &&
           (seen->agent != no_agent || (hosts.size() > 1 && hosts.contains(seen->host)));
  };
  const std::size_t telling = std::ranges::count_if(all, tells);
  const std::size_t stated =
      std::ranges::count_if(all, [&](auto* seen) { return tells(seen) && seen->stated_seconds > 0; });
  SpeedEvidence evidence{.stated = stated * 2 > telling};
  if (telling < 4) return evidence;
  if (!evidence.stated) model();
  std::size_t seen_so_far = 0;
  for (const Observation* each : all) {
    const Observation& seen = *each;
    if (!tells(&seen) || (evidence.stated && seen.stated_seconds == 0)) continue;
    if (!evidence.stated && scramble(seen_so_far++) % telling >= most_residuals) continue;
    const float expected = evidence.stated ? seen.stated_seconds : model_->expected_seconds(sample_of(seen));
    const double overrun = std::log(seen.seconds / std::max(expected, brief_seconds / 8));
    if (seen.agent != no_agent) {
      evidence.overruns[seen.agent].add(overrun);
    } else {
      for (const auto agent : hosts.at(seen.host)) evidence.overruns[agent].add(overrun);
    }
  }
  return evidence;
}

void Kind::set_speeds(SpeedFactors speeds, const AgentsByHost& hosts) {
  model_.reset();
  speeds_ = std::move(speeds);
  host_speeds_.clear();
  if (speeds_.empty() || hosts.size() < 2) return;
  for (const auto& [host, agents] : hosts) host_speeds_[host] = factor_in(speeds_, agents.front());
}

}  // namespace weft
