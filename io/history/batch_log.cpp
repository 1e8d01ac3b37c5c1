#include "io/history/batch_log.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "io/formats/swf.hpp"
#include "jobs/predict/replay.hpp"

namespace weft {
namespace {

Value amount(double field) { return field < 0 ? Value{} : Value::of_number(field); }
Value category(double field) { return field < 0 ? Value{} : Value{.label = Value::of_number(field).label}; }

double end_of(const SwfRecord& job) {
  return job.run_time < 0 ? never.count() : job.submit + std::max(job.wait, 0.0) + job.run_time;
}

// For each job, the share of its request that its user's latest finished job had used, or -1. It tells
// whether that user's jobs are failing at once, or running to their limits.
std::vector<double> latest_shares(const std::vector<SwfRecord>& jobs) {
  std::map<std::pair<double, double>, double> by_user_and_end;
  for (const SwfRecord& job : jobs) {
    if (job.requested_time > 0) by_user_and_end[{job.user, end_of(job)}] = job.run_time / job.requested_time;
  }
  std::vector<double> shares;
  shares.reserve(jobs.size());
  for (const SwfRecord& job : jobs) {
    const auto next = by_user_and_end.lower_bound({job.user, job.submit});
    const bool is_known = next != by_user_and_end.begin() && std::prev(next)->first.first == job.user;
    shares.push_back(is_known ? std::prev(next)->second : -1);
  }
  return shares;
}

// Only what is known at submission. Some logs give the size that was asked for as the size allocated.
std::array<Value, 9> attributes_of(const SwfRecord& job, double latest_share) {
  return {amount(job.requested_processors > 0 ? job.requested_processors : job.processors),
          amount(job.requested_time),
          amount(job.requested_memory),
          amount(latest_share),
          category(job.user),
          category(job.group),
          category(job.executable),
          category(job.queue),
          category(job.partition)};
}

}  // namespace

std::vector<LoggedPrediction> replay_batch_log(const std::string& path, Lookup lookup) {
  const auto jobs = read_swf(path);
  const auto shares = latest_shares(jobs);
  Examples log{.rows = {attributes_of({}, 0).size()}};
  for (const SwfRecord& job : jobs) {
    log.rows.add(attributes_of(job, shares[log.size()]));
    log.costs.push_back(static_cast<float>(std::max(job.run_time, 0.0)));
    log.dates.push_back({job.submit, end_of(job)});
  }
  const auto predicted = replay(log, lookup);
  std::vector<LoggedPrediction> predictions(jobs.size());
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    const double limit = jobs[at].requested_time > 0 ? jobs[at].requested_time : never.count();
    const double seconds = std::fmin(predicted[at], limit);
    predictions[at] = {static_cast<std::int64_t>(jobs[at].job),
                       Seconds(std::isfinite(seconds) ? std::max(seconds, 1.0) : 1)};
  }
  return predictions;
}

}  // namespace weft
