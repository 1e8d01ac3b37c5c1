#include "io/history/batch_log.hpp"

#include <algorithm>
#include <array>

#include "io/formats/swf.hpp"
#include "jobs/predict/replay.hpp"

namespace weft {
namespace {

Value amount(double field) { return field < 0 ? Value{} : Value::of_number(field); }
Value category(double field) { return field < 0 ? Value{} : Value{.label = Value::of_number(field).label}; }

// Only what is known at submission. Some logs give the size that was asked for as the size allocated.
std::array<Value, 8> attributes_of(const SwfRecord& job) {
  return {amount(job.requested_processors > 0 ? job.requested_processors : job.processors),
          amount(job.requested_time),
          amount(job.requested_memory),
          category(job.user),
          category(job.group),
          category(job.executable),
          category(job.queue),
          category(job.partition)};
}

}  // namespace

std::vector<LoggedPrediction> replay_batch_log(const std::string& path, Lookup lookup) {
  const auto jobs = read_swf(path);
  Examples log{.rows = {attributes_of({}).size()}};
  for (const SwfRecord& job : jobs) {
    log.rows.add(attributes_of(job));
    log.costs.push_back(static_cast<float>(std::max(job.run_time, 0.0)));
    log.dates.push_back(
        {job.submit, job.run_time < 0 ? never.count() : job.submit + std::max(job.wait, 0.0) + job.run_time});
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
