// When a live launch, or one of its jobs, is likely to end. For people to read; no agent acts on it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "jobs/ledger/ledger.hpp"

namespace weft {

// `work` is the CPU time of all unfinished tasks, running ones in full. If it is unstated, they are taken to
// be like those that have ended. Unstated if nothing is known.
Seconds estimate_time_left(const Ledger& ledger, Seconds now, Seconds work = unstated);

enum class Risk : std::uint8_t { none, unknown, low, high, certain };
std::string_view name_of(Risk risk);

struct JobOutlook {
  std::uint64_t running = 0;
  Seconds finish = unstated;  // Expected.
  Risk risk = Risk::none;     // Of missing its deadline.
};

// By job. Takes the jobs to be served in the order of their deadlines. `time_scale` turns work into time.
std::vector<JobOutlook> job_outlooks(const Ledger& ledger, Seconds now, double time_scale = 1);

}  // namespace weft
