// The search for the longest paths through a job's graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jobs/job.hpp"

namespace weft {

// A path through the graph, from its head to its tail.
using TaskThread = std::vector<TaskId>;

struct ThreadQuery {
  // One per task. A thread avoids the tasks whose duration is unstated.
  std::span<const Seconds> durations;
  // One per task, not 0 where a thread may end. Empty: anywhere.
  std::span<const std::uint8_t> may_end;
  // What an edge with no transfer time of its own adds. Unstated: no edge adds anything.
  Seconds transfer = unstated;
  double stated_transfer_scale = 1;
};

// For each task, the length of the longest thread that starts with it, or minus infinity if none does.
// Wide graphs are searched by several OpenMP threads.
std::vector<Seconds> thread_lengths(const Job& job, const ThreadQuery& query);

// The longest thread that starts with `head`, whose length must be finite.
TaskThread thread_from(const Job& job, const ThreadQuery& query, std::span<const Seconds> lengths,
                       TaskId head);

// The length of the longest thread by stated work, without transfers. Unstated work counts as 0.
Seconds critical_path(const Job& job);

}  // namespace weft
