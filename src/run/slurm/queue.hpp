// A run's jobs in Slurm's queue. The run folder names the newest of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/journal/run_folder.hpp"

namespace weft {

// Job ids are as `sbatch --parsable` prints them: ID, or ID;CLUSTER. This gives the ID.
std::string job_number(const std::string& job);

// Passes on what sbatch has to say. Nothing if it refuses; an empty id after --test-only.
std::optional<std::string> submit_to_slurm(std::vector<std::string> words, const std::string& script = "");

// Whether somebody called scancel on it, as far as Slurm can still tell.
bool was_cancelled(const std::string& job);

class Allocations {
 public:
  explicit Allocations(const RunFolder& folder)
      : folder_(folder), newest_(folder.file("slurm-job")), stop_(folder.file("slurm-stop")) {}

  std::optional<std::string> newest() const;
  // The newest, if it still waits or runs.
  std::optional<std::string> in_queue() const;
  // Waits for as long as it takes. False if no job is left that could begin one.
  bool await_launch_after(LaunchId launch) const;

  void start_afresh() const;
  void note_first(const std::string& job) const;
  void note_continuation(const std::string& job) const;

  // Cancels the job that waits, and bars any other. False if there was none to stop.
  bool stop() const;
  bool are_stopped() const;

 private:
  RunFolder folder_;
  std::string newest_;
  std::string stop_;
};

}  // namespace weft
