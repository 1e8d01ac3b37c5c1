// The forecast that a run is following, and how it has fared since: what is left of it, and whether newer
// estimates depart from it far enough to post the board again.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jobs/predict/forecaster.hpp"
#include "jobs/progress.hpp"

namespace weft {

class Outlook {
 public:
  Outlook() = default;
  // `progress` is empty, or has an entry for each job.
  Outlook(std::span<const Job> jobs, std::span<const JobProgress> progress, Forecaster& forecaster);

  std::span<const Job> jobs() const { return jobs_; }
  std::size_t unfinished_count() const { return unfinished_; }
  // An even sample of them if there are more than `most`, kind by kind.
  std::vector<Question> unfinished(std::size_t most) const;
  bool is_ready(TaskRef task) const;

  // Puts stated work and guesses where they belong, and keeps the result as the forecast to follow.
  // `questions` are all the unfinished tasks.
  Forecast adopt(std::span<const Question> questions, std::span<const Estimate> estimates,
                 Forecaster& forecaster);
  // `work` is what it took, if it succeeded.
  void finish(TaskRef task, std::optional<float> work);

  Seconds work_left() const;
  // Whether these estimates would change the order, the batches or the memory tokens on that cluster.
  bool is_outdated(std::span<const Question> questions, std::span<const Estimate> estimates,
                   const Cluster& cluster) const;

 private:
  struct Posted {
    float work = 0;
    float memory_bytes = 0;
    std::uint32_t kind : 30 = 0;
    std::uint32_t known : 1 = 0;
    std::uint32_t open : 1 = 0;
  };
  // CPU-seconds of one kind's tasks.
  struct Account {
    double left = 0;
    double expected = 0;  // Of those that have finished.
    double taken = 0;
    std::size_t guesses_left = 0;
  };

  bool binds_memory(const Question& question, const Estimate& estimate, const Tokens& capacity) const;

  std::vector<Job> jobs_;
  std::vector<std::vector<Posted>> posted_;  // By job, then task.
  std::vector<Account> accounts_;            // By kind.
  std::size_t kind_count_ = 0;
  std::size_t unfinished_ = 0;
};

}  // namespace weft
