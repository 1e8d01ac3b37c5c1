// Plans a few tasks onto a node's future tokens, and searches for the order with the least objective.
#pragma once

#include "mpi_agents/admission/admission.hpp"
#include "mpi_agents/admission/token_profile.hpp"

namespace weft {

// Times count from now.
struct PlannedStart {
  std::uint32_t position = 0;  // Among the applicants.
  std::uint32_t job = 0;       // Numbered from 0 within the plan.
  Tokens need;
  Seconds duration{0};           // For how long its tokens are set aside.
  Seconds latest_start = never;  // `never` without a stated deadline.
  Seconds start{0};
};

struct StartPlan {
  std::vector<PlannedStart> tasks;  // Each takes the earliest room that those before it leave.
  TokenProfile left;
  std::uint64_t missing_jobs = 0;  // A bit for each.
  double danger = 0;               // The first term of the objective, unweighted.
  double objective = 0;
};

class LookAhead {
 public:
  static constexpr std::size_t max_tasks = 32;

  explicit LookAhead(const AdmissionSettings& settings) : settings_(settings) {}

  // The order stands unless it endangers a deadline that can still be met. The first `fixed` tasks stay
  // first, and the tasks of a job keep their order. The work is bounded.
  const StartPlan& plan(const Tokens& capacity, const TokenProfile& profile,
                        std::span<const PlannedStart> tasks, std::size_t fixed, double miss_rate);
  // The length of a step of the last plan: a fraction of its tasks' mean duration.
  Seconds step() const { return step_; }

 private:
  void roll_out(StartPlan& plan) const;
  double distance_from_full(const Tokens& free) const;
  // Tries the best plan with those jobs moved to the front or the back.
  bool try_moving(std::uint64_t jobs, bool to_front);

  AdmissionSettings settings_;
  Tokens capacity_;
  const TokenProfile* profile_ = nullptr;
  std::size_t fixed_ = 0;
  std::size_t trials_left_ = 0;
  double risk_without_slack_ = 0;  // As a share of a miss.
  Seconds step_{1};
  StartPlan best_, trial_;
};

}  // namespace weft
