// The jobs of a launch, in numbered batches: the first from the command line, the rest from `weft submit`.
// Every process maps them; none copies a graph.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/journal/run_folder.hpp"
#include "jobs/job.hpp"
#include "jobs/ledger/standing.hpp"

namespace weft {

class JobStore {
 public:
  // Loads the batches that are there now. Throws InputError if one is damaged.
  JobStore(RunFolder folder, LaunchId launch);

  // Loads later batches, cheaply if there are none. True if there were any.
  bool refresh();

  // By JobId. A snapshot: `refresh` leaves it as it is.
  std::shared_ptr<const std::vector<Job>> jobs() const { return jobs_; }
  const Inheritance& inheritance(JobId job) const { return inherited_[job]; }

  // Appends a batch, synced, with arrivals counted from now. False if the launch takes no more jobs.
  // With `adopt`, a job that came back from an earlier launch is not added again: for a task that submits,
  // and is now running for the second time.
  bool submit(std::vector<Job> jobs, bool adopt = false);
  // Makes every later `submit` fail. False if a batch came first, which is then loaded.
  bool close();

  // For begin_launch. Graphs equal to those of `earlier` are not written again.
  static void create(const RunFolder& folder, LaunchId launch, std::span<const Job> jobs,
                     std::span<const Inheritance> inherited, const JobStore* earlier);

 private:
  RunFolder folder_;
  LaunchId launch_;
  std::vector<Image> batches_;
  LaunchId lender_launch_;  // Holds the first batch's graphs: this launch, or an earlier one.
  std::size_t first_batch_jobs_ = 0;
  bool closed_ = false;
  std::shared_ptr<std::vector<Job>> jobs_;
  std::vector<Inheritance> inherited_;
};

}  // namespace weft
