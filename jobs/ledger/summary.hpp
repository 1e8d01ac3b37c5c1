// The figures by which a launch is judged.
#pragma once

#include <array>
#include <cstdint>

#include "jobs/ledger/ledger.hpp"

namespace weft {

struct Summary {
  TaskCounts tasks;
  std::array<std::uint64_t, 5> jobs_by_state{};
  std::uint64_t job_count = 0;
  std::uint64_t agent_count = 0;

  Seconds startup{0};           // From when there was work until the first task started.
  Seconds makespan{0};          // From the launch to its last attempt's end, less the start-up.
  double utilisation = 0;       // CPUs granted over CPUs there, through the makespan.
  double guarantee = 1;         // Jobs in time over all jobs.
  double reward = 0;            // Of the jobs in time.
  Seconds mean_wait{0};         // From a job's arrival to its first start.
  Seconds mean_response{0};     // From a job's arrival to its finish.
  Seconds mean_start_delay{0};  // From a task being ready to its start.
  Seconds max_start_delay{0};
  std::uint64_t slow_starts = 0;

  std::uint64_t jobs(JobState state) const { return jobs_by_state[static_cast<std::size_t>(state)]; }
};

// `launched` is when the launch began, on the run's clock.
Summary summarise(const Ledger& ledger, Seconds launched = Seconds{0});

// The exit status of `weft run`, once the launch is over.
int exit_status(const Summary& summary, std::uint32_t max_failures = 0);

}  // namespace weft
