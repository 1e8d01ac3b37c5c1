#include "src/run/lookout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

namespace weft {
namespace {

constexpr Seconds inbox_period{0.025};
constexpr Seconds gentle_period{0.2};
constexpr double renewals_per_lease = 10;
constexpr int expelled_status = 3;

}  // namespace

Lookout::Lookout(const Brief& brief, AgentId self, std::optional<Keeper> keeper, Gate& gate,
                 Detector& detector, FolderArchive& archive)
    : terms_(brief.terms),
      self_(self),
      keeper_(keeper),
      files_(RunFolder(brief.folder), brief.terms.launch),
      gate_(gate),
      detector_(detector),
      archive_(archive),
      errands_([this] { return round(); }, Seconds{0},
               [this](const std::string& cause) { gate_.fail(cause); }) {}

Seconds Lookout::round() {
  if (keeper_ && host_time() - renewed_ >= terms_.lease / renewals_per_lease) renew_lease();
  read_death_notices();
  bool leads = false;
  gate_.enter([&](Agent& agent) { leads = agent.leads(); });
  if (leads) {
    if (!terms_.supervised && !pulse_) pulse_.emplace(files_.folder(), files_.launch());
    read_inbox();
    archive_.renew_bulletin();
  }
  return leads && !terms_.remote_folder ? inbox_period : gentle_period;
}

// The lease runs from before the look, so it ends no later than one lease after any claim that was missed.
void Lookout::renew_lease() {
  const auto before = std::chrono::steady_clock::now();
  files_.look_again();
  bool expelled = files_.has(Marker::abandoned);
  for (; const auto claim = files_.read_epoch(next_epoch_); ++next_epoch_)
    expelled |= std::ranges::count(claim->expelled, self_) != 0;
  if (expelled) {
    std::fputs(fmt::format("weft: agent {} was given up for dead, and exits\n", self_.value).c_str(), stderr);
    _exit(expelled_status);
  }
  keeper_->renew_lease(before + std::chrono::floor<std::chrono::nanoseconds>(terms_.lease));
  renewed_ = before.time_since_epoch();
}

void Lookout::read_death_notices() {
  const std::vector<AgentId> overdue = detector_.overdue();
  if (!overdue.empty()) files_.look_again();
  for (const AgentId peer : overdue) {
    if (!files_.has_death_notice(peer)) continue;
    gate_.enter([&](Agent& agent) {
      if (detector_.settle(peer)) agent.on_silence(peer, true);
    });
  }
}

void Lookout::read_inbox() {
  files_.look_again();
  for (; const auto order = files_.read_order(next_order_); ++next_order_) gate_.order(*order);
  if (!store_) store_.emplace(files_.folder(), files_.launch());
  store_->refresh();
  const std::size_t stored = store_->jobs()->size();
  if (stored <= std::max<std::size_t>(jobs_asked_for_, archive_.posted_jobs())) return;
  jobs_asked_for_ = stored;
  gate_.order({.kind = Order::Kind::repost});
}

}  // namespace weft
