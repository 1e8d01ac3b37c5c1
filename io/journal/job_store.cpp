#include "io/journal/job_store.hpp"

#include <algorithm>

#include "io/formats/quantities.hpp"
#include "io/journal/file.hpp"
#include "io/journal/job_batch.hpp"
#include "io/journal/launch.hpp"
#include "jobs/input_error.hpp"
#include "jobs/ledger/task_map.hpp"

namespace weft {
namespace {

Image map_batch(const std::string& path) {
  auto image = map_file(path);
  if (!image) throw InputError(path, 0, "is missing, so this run cannot be read");
  return std::move(*image);
}

}  // namespace

JobStore::JobStore(RunFolder folder, LaunchId launch)
    : folder_(std::move(folder)),
      launch_(launch),
      lender_launch_(launch),
      jobs_(std::make_shared<std::vector<Job>>()) {
  if (!refresh()) map_batch(folder_.batch_file(launch_, 0));
}

bool JobStore::refresh() {
  const std::size_t before = batches_.size();
  while (!closed_) {
    const std::string path = folder_.batch_file(launch_, batches_.size());
    const auto image = map_file(path);
    if (!image) break;
    JobBatch batch = read_batch(*image, path);
    closed_ = batch.closes;
    if (closed_) break;
    if (batch.lender != 0) {
      const std::string lender_path = folder_.batch_file(batch.lender, 0);
      lender_launch_ = batch.lender;
      batch.graphs = read_batch(map_batch(lender_path), lender_path).graphs;
    }
    if (batches_.empty()) first_batch_jobs_ = batch.terms.size();
    if (jobs_.use_count() > 1) jobs_ = std::make_shared<std::vector<Job>>(*jobs_);
    std::ranges::move(jobs_of(batch, path), std::back_inserter(*jobs_));
    inherited_.insert(inherited_.end(), batch.inherited.begin(), batch.inherited.end());
    batches_.push_back(*image);
  }
  return batches_.size() != before;
}

bool JobStore::submit(std::vector<Job> jobs, bool adopt) {
  const auto came_back = [&](const Job& job) {
    for (std::size_t known = 0; known < first_batch_jobs_; ++known) {
      if (inherited_[known].carried && same_graph((*jobs_)[known], job)) return true;
    }
    return false;
  };
  if (adopt) std::erase_if(jobs, came_back);
  if (jobs.empty()) return true;

  const LaunchInfo info = read_launch(folder_, launch_);
  const Seconds now = std::max(info.launched, unix_time_now() - info.started_at);
  std::vector<Inheritance> inherited;
  for (Job& job : jobs) {
    inherited.push_back({.submitted = true, .deadline_at = job.terms.deadline_at});
    job.terms.arrival += now;
    settle_deadline(job.terms, info.started_at);
  }
  for (bool stored = false; !stored; refresh()) {
    if (closed_) return false;
    stored = write_batch(folder_.batch_file(launch_, batches_.size()), jobs, inherited);
  }
  return true;
}

bool JobStore::close() {
  closed_ = closed_ || write_closing_batch(folder_.batch_file(launch_, batches_.size()));
  return closed_ || !refresh();
}

void JobStore::create(const RunFolder& folder, LaunchId launch, std::span<const Job> jobs,
                      std::span<const Inheritance> inherited, const JobStore* earlier) {
  const bool borrows =
      earlier != nullptr &&
      std::ranges::equal(jobs, std::span(*earlier->jobs_).first(earlier->first_batch_jobs_), same_graph);
  const std::string path = folder.batch_file(launch, 0);
  if (!write_batch(path, jobs, inherited, borrows ? earlier->lender_launch_ : 0)) {
    throw InputError(path, 0, "is left from another run; give a new folder");
  }
}

}  // namespace weft
