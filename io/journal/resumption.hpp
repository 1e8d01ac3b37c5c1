// Reads a folder's earlier launches, and works out the jobs of the next and what they inherit.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "io/journal/job_store.hpp"
#include "io/journal/launch.hpp"

namespace weft {

class Replay;
class TaskMap;

class Resumption {
 public:
  Resumption(const RunFolder& folder, std::vector<Job> jobs, const LaunchRequest& request,
             const LaunchInfo& next);
  Resumption(const Resumption&) = delete;

  std::span<const Job> jobs() const { return jobs_; }
  std::span<const Inheritance> inherited() const { return inherited_; }
  // The jobs of the launch before, if there was one.
  const JobStore* earlier() const { return earlier_ ? &*earlier_ : nullptr; }
  // The time of that launch's last record.
  Seconds last_heard() const { return last_heard_; }

 private:
  void take_over(const RunFolder& folder, LaunchId latest);
  void carry_over(const RunFolder& folder, LaunchId latest, bool keep_cancelled);
  void inherit(const RunFolder& folder, LaunchId latest, const LaunchInfo& next);
  void inherit_terms(const JobStore& store, const TaskMap& map, const LaunchInfo& next);
  void inherit_tasks(Replay& replay, const TaskMap& map, LaunchId next);
  void judge(const LaunchRequest& request, const LaunchInfo& next);

  std::vector<Job> jobs_;
  std::vector<Inheritance> inherited_;
  std::vector<std::vector<Standing>> standings_;  // Empty for a job of which nothing is known.
  std::vector<bool> terms_settled_;
  std::optional<JobStore> earlier_;
  Seconds last_heard_{0};
};

}  // namespace weft
