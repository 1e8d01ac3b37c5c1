#include "io/journal/resumption.hpp"

#include <algorithm>

#include "io/journal/file.hpp"
#include "io/journal/replay.hpp"
#include "jobs/ledger/task_map.hpp"
#include "jobs/ledger/task_pattern.hpp"
#include "jobs/ledger/verdict.hpp"

namespace weft {
namespace {

using Standings = std::vector<std::vector<Standing>>;

// How each task of a finished launch stood at its end.
Standings final_standings(Replay& replay) {
  const LaunchId launch = replay.info().number;
  Standings all;
  for (std::size_t job = 0; job < replay.ledger().jobs().size(); ++job) {
    all.push_back(
        standings_after(replay.ledger(), JobId(job), replay.store().inheritance(JobId(job)), launch));
  }
  replay.revisit([&](AgentId, const Record& record) {
    const auto* attempt = std::get_if<AttemptRecord>(&record);
    if (attempt != nullptr) note_attempt(all[attempt->begun.task.job][attempt->begun.task.task], *attempt);
  });
  return all;
}

// `at 06:00` names another day each time that it is read, give or take a change of the clocks.
bool is_same_time_on_later_day(Seconds before, Seconds now) {
  constexpr double hour = 3600;
  const double apart = (now - before).count();
  const double excess = std::abs(std::remainder(apart, 24 * hour));
  return apart > 22 * hour && (excess < 1 || std::abs(excess - hour) < 1);
}

bool is_unknown(const Standing& standing) { return standing.since == 0; }

}  // namespace

Resumption::Resumption(const RunFolder& folder, std::vector<Job> jobs, const LaunchRequest& request,
                       const LaunchInfo& next)
    : jobs_(std::move(jobs)), inherited_(jobs_.size()) {
  const LaunchId latest = folder.latest_launch();
  if (latest != 0) earlier_.emplace(folder, latest);
  if (earlier_ && request.relaunch) {
    take_over(folder, latest);
  } else {
    if (earlier_) carry_over(folder, latest, request.keep_cancelled);
    inherit(folder, latest, next);
    judge(request, next);
  }
  for (std::size_t job = 0; job < jobs_.size(); ++job) inherited_[job].tasks = standings_[job];
}

void Resumption::take_over(const RunFolder& folder, LaunchId latest) {
  Replay replay(folder, latest);
  replay.refresh();
  const Ledger& ledger = replay.ledger();
  last_heard_ = ledger.last_heard();
  jobs_.assign(ledger.jobs().begin(), ledger.jobs().end());
  standings_ = final_standings(replay);
  inherited_.clear();
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    const JobProgress& progress = ledger.progress()[job];
    inherited_.push_back(replay.store().inheritance(JobId(job)));
    inherited_.back().withdrawn = progress.withdrawn;
    inherited_.back().carried = inherited_.back().submitted;
    for (std::size_t task = 0; task < progress.tasks.size(); ++task) {
      standings_[job][task].progress = progress.tasks[task];
    }
  }
  for (const OpenAttempt& open : ledger.running()) {
    TaskProgress& task = standings_[open.begun.task.job][open.begun.task.task].progress;
    if (task.state == TaskState::pending && ++task.losses >= max_losses) task.state = TaskState::failed;
  }
}

// Brings back the submitted jobs, and the cancellations that still hold.
void Resumption::carry_over(const RunFolder& folder, LaunchId latest, bool keep_cancelled) {
  std::optional<Replay> replay;
  const auto was_cancelled = [&](JobId job) {
    if (!replay) replay.emplace(folder, latest).refresh();
    return earlier_->inheritance(job).withdrawn ||
           replay->ledger().account(job).withdrawal == cancelled_by_user;
  };
  const auto before = earlier_->jobs();
  const std::vector<std::optional<JobId>> now = match_jobs(*before, jobs_);
  for (JobId job; job < before->size(); ++job.value) {
    const Inheritance& past = earlier_->inheritance(job);
    if (now[job] && keep_cancelled) inherited_[*now[job]].withdrawn = was_cancelled(job);
    if (now[job] || !past.submitted) continue;
    jobs_.push_back((*before)[job]);
    inherited_.push_back({.submitted = true, .carried = true, .deadline_at = past.deadline_at});
    // Its owner has no file to leave out, so a cancellation must hold by itself.
    inherited_.back().withdrawn = was_cancelled(job);
  }
}

// A task takes after the latest launch that knew it, which had itself taken after those before.
void Resumption::inherit(const RunFolder& folder, LaunchId latest, const LaunchInfo& next) {
  standings_.resize(jobs_.size());
  terms_settled_.resize(jobs_.size());
  const auto lacks_past = [](const auto& tasks) {
    return tasks.empty() || std::ranges::any_of(tasks, is_unknown);
  };
  std::shared_ptr<const std::vector<Job>> later;
  for (LaunchId launch = latest; launch != 0 && std::ranges::any_of(standings_, lacks_past); --launch) {
    if (!file_exists(folder.batch_file(launch, 0))) continue;
    const JobStore store(folder, launch);
    if (later && std::ranges::equal(*later, *store.jobs(), same_graph)) continue;
    later = store.jobs();
    const TaskMap map(*later, jobs_);
    Replay replay = replay_finished(folder, launch);
    last_heard_ = std::max(last_heard_, replay.ledger().last_heard());
    inherit_terms(store, map, next);
    inherit_tasks(replay, map, next.number);
  }
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    if (terms_settled_[job]) continue;
    inherited_[job].deadline_at = jobs_[job].terms.deadline_at;
    jobs_[job].terms.arrival += next.launched;
    settle_deadline(jobs_[job].terms, next.started_at);
  }
}

void Resumption::inherit_terms(const JobStore& store, const TaskMap& map, const LaunchInfo& next) {
  const auto before = store.jobs();
  for (std::size_t old = 0; old < before->size(); ++old) {
    const std::optional<JobId> job = map.job(JobId(old));
    if (!job || terms_settled_[*job]) continue;
    terms_settled_[*job] = true;
    if (inherited_[*job].carried) continue;
    JobTerms& terms = jobs_[*job].terms;
    const Seconds first_deadline = store.inheritance(JobId(old)).deadline_at;
    if (terms.deadline_is_daily && is_same_time_on_later_day(first_deadline, terms.deadline_at))
      terms.deadline_at = first_deadline;
    inherited_[*job].deadline_at = terms.deadline_at;
    terms.arrival = (*before)[old].terms.arrival;
    settle_deadline(terms, next.started_at);
  }
}

void Resumption::inherit_tasks(Replay& replay, const TaskMap& map, LaunchId next) {
  Standings before = final_standings(replay);
  for (std::size_t job = 0; job < before.size(); ++job) {
    if (const auto same = map.job(JobId(job));
        same && map.is_unchanged(JobId(job)) && standings_[*same].empty()) {
      standings_[*same] = std::move(before[job]);
      continue;
    }
    for (std::size_t task = 0; task < before[job].size(); ++task) {
      const TaskRef old{JobId(job), TaskId(task)};
      const std::optional<TaskRef> now = map.task(old);
      if (!now) continue;
      standings_[now->job].resize(jobs_[now->job].task_count());
      Standing& standing = standings_[now->job][now->task];
      if (!is_unknown(standing)) continue;
      standing = before[job][task];
      if (map.changed(old)) outdate(standing, RunReason::definition, next);
    }
  }
}

void Resumption::judge(const LaunchRequest& request, const LaunchInfo& next) {
  for (const TaskRef task : request.rescued) {
    standings_[task.job].resize(jobs_[task.job].task_count());
    rescue(standings_[task.job][task.task], next.number);
  }
  std::vector<std::vector<TaskId>> forced(jobs_.size());
  for (const std::string& pattern : request.rerun) {
    for (const TaskRef task : require_tasks(jobs_, pattern)) forced[task.job].push_back(task.task);
  }
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    if (standings_[job].empty()) continue;
    pass_verdict(jobs_[job], standings_[job], forced[job], next.number, next.mode == Mode::run);
  }
}

}  // namespace weft
