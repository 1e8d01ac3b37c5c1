#include "jobs/predict/outlook.hpp"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

constexpr double least_reordering = 0.25;  // The spread of the logarithms of new over old times.
constexpr double least_rescaling = 0.5;    // Their mean.

// A task of an unseen kind is more like its neighbours in the run than like one second.
Seconds guess_from(std::span<const Estimate> estimates) {
  Moments known;
  for (const Estimate& estimate : estimates) {
    if (estimate.known) known.add(std::log(std::max(estimate.work.count(), 1.0)));
  }
  return Seconds(std::exp(known.mean));
}

}  // namespace

Outlook::Outlook(std::span<const Job> jobs, std::span<const JobProgress> progress, Forecaster& forecaster)
    : jobs_(jobs.begin(), jobs.end()), posted_(jobs.size()) {
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    const Job& job = jobs[number];
    const bool has_progress = number < progress.size() && !progress[number].tasks.empty();
    posted_[number].resize(job.task_count());
    if (number < progress.size() && progress[number].withdrawn) continue;
    for (std::uint32_t task = 0; task < job.task_count(); ++task) {
      if (has_progress && progress[number].tasks[task].state != TaskState::pending) continue;
      Posted& posted = posted_[number][task];
      posted.open = 1;
      if (job.is_join(TaskId(task))) continue;
      posted.kind = forecaster.kind_of(job, TaskId(task));
      ++unfinished_;
    }
  }
  kind_count_ = forecaster.kinds().size();
}

std::vector<Question> Outlook::unfinished(std::size_t most) const {
  const auto for_each = [&](auto visit) {
    std::size_t met = 0;
    for (std::uint32_t job = 0; job < jobs_.size(); ++job) {
      for (std::uint32_t task = 0; task < posted_[job].size(); ++task) {
        if (posted_[job][task].open == 0 || jobs_[job].is_join(TaskId(task))) continue;
        if (unfinished_ <= most || scramble(met++) % unfinished_ < most)
          visit(Question{{JobId(job), TaskId(task)}, posted_[job][task].kind});
      }
    }
  };
  std::vector<std::size_t> starts(kind_count_ + 1);
  for_each([&](const Question& question) { ++starts[question.kind + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Question> questions(starts.back());
  for_each([&](const Question& question) { questions[starts[question.kind]++] = question; });
  return questions;
}

bool Outlook::is_ready(TaskRef task) const {
  const auto is_open = [&](TaskId parent) { return posted_[task.job][parent].open != 0; };
  return std::ranges::none_of(jobs_[task.job].parents(task.task), is_open);
}

Forecast Outlook::adopt(std::span<const Question> questions, std::span<const Estimate> estimates,
                        Forecaster& forecaster) {
  Forecast forecast{.speeds = forecaster.speeds()};
  forecast.tasks.reserve(jobs_.size());
  for (const Job& job : jobs_) {
    auto& own = forecast.tasks.emplace_back(job.task_count());
    for (std::uint32_t task = 0; task < own.size(); ++task) {
      const Seconds stated = job.is_join(TaskId(task)) ? Seconds(0) : job.step(TaskId(task)).work;
      if (is_stated(stated)) own[task] = {stated, 0, true};
    }
  }
  const Seconds guess = guess_from(estimates);
  accounts_.assign(kind_count_, {});
  for (std::size_t at = 0; at < questions.size(); ++at) {
    const auto [task, kind] = questions[at];
    Estimate& estimate = forecast.tasks[task.job][task.task];
    if (!estimate.known)
      estimate = forecaster.kinds()[kind].has_observations() ? estimates[at] : Estimate{guess};
    estimate.memory_bytes = estimates[at].memory_bytes;
    Posted& posted = posted_[task.job][task.task];
    posted.work = static_cast<float>(estimate.work.count());
    posted.memory_bytes = static_cast<float>(estimate.memory_bytes);
    posted.known = estimate.known ? 1 : 0;
    accounts_[kind].left += posted.work * jobs_[task.job].traits(task.task).tokens.cpus();
    if (!estimate.known) ++accounts_[kind].guesses_left;
  }
  return forecast;
}

void Outlook::finish(TaskRef task, std::optional<float> work) {
  if (task.job >= posted_.size() || posted_[task.job][task.task].open == 0) return;
  Posted& posted = posted_[task.job][task.task];
  posted.open = 0;
  if (jobs_[task.job].is_join(task.task)) return;
  --unfinished_;
  const double cpus = jobs_[task.job].traits(task.task).tokens.cpus();
  Account& account = accounts_[posted.kind];
  account.left -= posted.work * cpus;
  if (posted.known == 0) --account.guesses_left;
  if (!work) return;
  account.expected += posted.work * cpus;
  account.taken += *work * cpus;
}

Seconds Outlook::work_left() const {
  double left = 0;
  std::size_t guesses = 0;
  for (const Account& account : accounts_) {
    // Known times are believed until a fair part of them has been put to the test.
    const double trust = account.guesses_left == 0 ? account.left / 20 : 0;
    const bool is_tested = account.expected > 0;
    left +=
        std::max(account.left, 0.0) * (is_tested ? (account.taken + trust) / (account.expected + trust) : 1);
    if (!is_tested) guesses += account.guesses_left;
  }
  return jobs_.empty() || guesses * 2 > unfinished_ ? unstated : Seconds(left);
}

bool Outlook::binds_memory(const Question& question, const Estimate& estimate, const Tokens& capacity) const {
  const Tokens& declared = jobs_[question.task.job].traits(question.task.task).tokens;
  const auto [least, most] = std::minmax<double>({posted_[question.task.job][question.task.task].memory_bytes,
                                                  static_cast<double>(estimate.memory_bytes)});
  const double side_by_side = capacity.cpus() / std::max(declared.cpus(), 1e-3);
  return declared.memory_bytes == 0 && most > 1.25 * least && side_by_side >= 2 &&
         most * side_by_side > static_cast<double>(capacity.memory_bytes);
}

bool Outlook::is_outdated(std::span<const Question> questions, std::span<const Estimate> estimates,
                          const Cluster& cluster) const {
  const auto memory_per_cpu = [](const Resource& agent) {
    return static_cast<double>(agent.capacity.memory_bytes) / agent.capacity.cpus();
  };
  const auto tightest = std::ranges::min_element(cluster.agents, {}, memory_per_cpu);
  Moments shifts;
  double newly_known_work = 0;
  double work = 0;
  for (std::size_t at = 0; at < questions.size(); ++at) {
    const TaskRef task = questions[at].task;
    const Estimate& estimate = estimates[at];
    if (tightest != cluster.agents.end() && binds_memory(questions[at], estimate, tightest->capacity))
      return true;
    const Posted& posted = posted_[task.job][task.task];
    const bool is_news = estimate.known && !is_stated(jobs_[task.job].step(task.task).work);
    const double seconds = is_news ? estimate.work.count() : posted.work;
    shifts.add(std::log((seconds + brief_seconds) / (posted.work + brief_seconds)));
    if (is_news || posted.known != 0) work += seconds;
    if (is_news && posted.known == 0) newly_known_work += seconds;
  }
  const double mean_work = work / std::max(shifts.count, 1.0);
  if (mean_work < 2 * brief_seconds || mean_work * static_cast<double>(unfinished_) < 1) return false;
  return newly_known_work > work / 4 || std::abs(shifts.mean) > least_rescaling ||
         shifts.variance() > least_reordering * least_reordering;
}

}  // namespace weft
