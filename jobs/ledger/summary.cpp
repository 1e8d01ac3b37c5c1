#include "jobs/ledger/summary.hpp"

#include <algorithm>

namespace weft {
namespace {

Seconds mean(Seconds sum, std::uint64_t count) { return count == 0 ? Seconds{0} : sum / count; }

void add_jobs(Summary& summary, const Ledger& ledger, Seconds launched) {
  Seconds waits{0};
  Seconds responses{0};
  std::uint64_t started = 0;
  Seconds first_start = never;
  Seconds first_work = never;
  for (JobId job; job < ledger.jobs().size(); ++job.value) {
    const JobTerms& terms = ledger.jobs()[job].terms;
    const JobState state = ledger.state(job);
    ++summary.jobs_by_state[static_cast<std::size_t>(state)];
    if (state == JobState::on_time) summary.reward += terms.reward;
    if (is_stated(ledger.finish(job))) responses += ledger.finish(job) - terms.arrival;
    const Seconds start = ledger.account(job).first_start;
    if (!is_finite(start)) continue;
    const Seconds since = std::max(terms.arrival, launched);
    ++started;
    waits += std::max(Seconds{0}, start - since);
    first_start = std::min(first_start, start);
    first_work = std::min(first_work, since);
  }
  summary.job_count = ledger.jobs().size();
  summary.mean_wait = mean(waits, started);
  summary.mean_response = mean(responses, summary.jobs(JobState::on_time) + summary.jobs(JobState::late));
  if (started != 0) summary.startup = std::max(Seconds{0}, first_start - first_work);
  if (summary.job_count != 0) {
    summary.guarantee =
        static_cast<double>(summary.jobs(JobState::on_time)) / static_cast<double>(summary.job_count);
  }
}

}  // namespace

Summary summarise(const Ledger& ledger, Seconds launched) {
  Summary summary{ledger.counts()};
  const Seconds before_the_clock = std::max(-launched, Seconds{0});  // An emulation's start-up.
  launched += before_the_clock;
  summary.agent_count = ledger.agents().size();
  add_jobs(summary, ledger, launched);

  const AttemptTotals& totals = ledger.totals();
  const Seconds begin = launched + summary.startup;
  summary.startup += before_the_clock;
  summary.makespan = std::max(Seconds{0}, totals.last_end - begin);
  double cpu_seconds = 0;
  for (const AgentAccount& agent : ledger.agents()) {
    cpu_seconds +=
        agent.record.capacity.cpus() * std::clamp(agent.death - begin, {}, summary.makespan).count();
  }
  if (cpu_seconds > 0) summary.utilisation = std::min(1.0, totals.busy_cpu_seconds / cpu_seconds);
  summary.mean_start_delay = mean(totals.delay, totals.count);
  summary.max_start_delay = totals.longest_delay;
  summary.slow_starts = totals.slow_starts;
  return summary;
}

int exit_status(const Summary& summary, std::uint32_t max_failures) {
  const std::uint64_t failed = summary.tasks[TaskState::failed];
  if (max_failures != 0 && failed >= max_failures) return 1;
  if (summary.tasks[TaskState::pending] != 0) return 3;
  if (failed != 0 || summary.jobs(JobState::withdrawn) != 0) return 1;
  return summary.jobs(JobState::late) != 0 ? 4 : 0;
}

}  // namespace weft
