// When a task's first process ends, those that it leaves become children of the agent's main OS thread.
// This tells whose they are, by process group, and kills those that belong to no attempt.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "jobs/descriptor.hpp"

namespace weft {

// Safe to use from several OS threads. An attempt is known by its first process, which it must not reap
// until it has no leftovers.
class Orphanage {
 public:
  Orphanage();

  // Takes a microsecond. If true, no attempt that has ended has left anything.
  bool is_empty() const;

  // Until `release`, the groups of these processes count as the attempt's, like its own.
  void adopt_groups(pid_t attempt, const std::vector<pid_t>& processes);
  void release(pid_t attempt);

  // Reaps what has ended, and lists what is alive of the attempt and of those that belong to nobody.
  std::vector<pid_t> leftovers(pid_t attempt);

 private:
  pid_t owner_of(pid_t group, const std::vector<pid_t>& orphans) const;

  std::string list_path_;
  Descriptor list_;
  std::string first_list_;  // Children from before any task, such as a daemon of MPI's.
  std::mutex mutex_;
  std::map<pid_t, pid_t> adopted_;  // By group.
  std::map<pid_t, std::chrono::steady_clock::time_point> killed_at_;
};

}  // namespace weft
