#include "src/run/planner.hpp"

#include "mpi_agents/board/draw_plan.hpp"
#include "src/run/timer_executor.hpp"

namespace weft {

Planner::Planner(const Brief& brief, const Roster& roster)
    : roster_(roster),
      scale_(brief.terms.emulation_scale),
      replay_(RunFolder(brief.folder), brief.terms.launch),
      learning_(brief.history) {
  follow();
}

void Planner::follow() {
  replay_.refresh([this](AgentId agent, const Record& record) {
    const auto* attempt = std::get_if<AttemptRecord>(&record);
    if (attempt == nullptr || scale_ == 0) return;
    learning_.observe(jobs()[attempt->begun.task.job], *attempt, agent, roster_.cluster.agents.at(agent));
  });
}

Image Planner::draw(const EpochClaim& claim, std::span<const TaskRef> running, Seconds now) {
  const auto progress = replay_.ledger().progress();
  Forecast forecast = learning_.forecast(jobs(), progress, roster_.cluster);
  if (scale_) scale_times(forecast, *scale_);
  return draw_plan({roster_.settings, roster_.cluster, jobs(), progress, forecast, claim, running, now});
}

}  // namespace weft
