// Turns the past, and what a run has finished so far, into estimates of the tasks that are left.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "jobs/cluster.hpp"
#include "jobs/forecast.hpp"
#include "jobs/job.hpp"
#include "jobs/predict/kind.hpp"
#include "jobs/predict/past.hpp"
#include "jobs/records.hpp"

namespace weft {

// A task that is not finished, and its kind's number.
struct Question {
  TaskRef task;
  std::uint32_t kind = 0;
};

// Whether all of a task's parents have ended, so that its files are there to be measured.
using IsReady = std::function<bool(TaskRef)>;

// Where an attempt ran.
struct AttemptSite {
  std::uint32_t host = 0;
  std::uint32_t agent = no_agent;
  double speed = 1;  // As stated.
  Seconds clock_origin =
      unstated;  // The Unix time at 0 on the run's clock. If unstated, no file is measured.
  bool to_save = false;
};

class Forecaster {
 public:
  // `past` may be null.
  explicit Forecaster(Past* past) : past_(past) {}

  // Kinds are numbered as they are met.
  std::uint32_t kind_of(const Job& job, TaskId task);
  std::deque<Kind>& kinds() { return kinds_; }

  // Returns the work that the attempt took, or nothing if it does not tell.
  std::optional<float> observe(const Job& job, const AttemptRecord& attempt, const AttemptSite& site);

  // Weighs the evidence on each agent's speed, for the estimates that follow. True if that changed anything.
  bool learn_speeds(const Cluster& cluster);
  std::vector<LearntSpeed> speeds() const;

  // One for each question; those of one kind are together. With an empty `is_ready` no file is looked at.
  // The time that this takes is bounded: beyond some thousands, tasks get what a sample of their step got.
  std::vector<Estimate> estimate(std::span<const Job> jobs, std::span<const Question> questions,
                                 const IsReady& is_ready);
  // The first step of `estimate`, which is better taken before `learn_speeds`.
  void expect(std::span<const Job> jobs, std::span<const Question> questions);

 private:
  std::uint32_t kind_with(std::uint32_t key, std::string_view type);

  Past* past_;
  std::deque<Kind> kinds_;
  std::unordered_map<std::uint32_t, std::uint32_t> numbers_;  // By key.
  std::string last_type_;
  std::uint32_t last_kind_ = 0;
};

}  // namespace weft
