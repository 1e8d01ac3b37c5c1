// A run's jobs in Slurm's queue. The run folder names the newest of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/journal/run_folder.hpp"
#include "src/run/child_process.hpp"

namespace weft {

// Job ids are as `sbatch --parsable` prints them: ID, or ID;CLUSTER. This gives the ID.
std::string job_number(const std::string& job);

// Runs squeue or the like without the variables by which users filter and format its answers.
Reply ask_slurm(const std::vector<std::string>& command);

// Passes on what sbatch has to say. Nothing if it refuses; an empty id after --test-only.
std::optional<std::string> submit_to_slurm(std::vector<std::string> words, const std::string& script = "");

enum class JobFate : std::uint8_t { cancelled, preempted, other };

// Why it ends or has ended, as far as Slurm can still tell.
JobFate fate_of(const std::string& job);

class Allocations {
 public:
  explicit Allocations(const RunFolder& folder)
      : folder_(folder), newest_(folder.file("slurm-job")), stop_(folder.file("slurm-stop")) {}

  std::optional<std::string> newest() const;
  // The newest, if it still waits or runs, or if Slurm's controller does not answer.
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
