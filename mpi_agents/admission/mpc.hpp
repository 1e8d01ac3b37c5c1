// Model-predictive admission: plans the next starts, applies the first step, and plans again at the next
// event.
#pragma once

#include "mpi_agents/admission/admission.hpp"
#include "mpi_agents/admission/feedback.hpp"
#include "mpi_agents/admission/look_ahead.hpp"
#include "mpi_agents/admission/start_limit.hpp"

namespace weft {

class MpcAdmission final : public Admission {
 public:
  explicit MpcAdmission(const AdmissionSettings& settings) : beta_(settings.beta), look_ahead_(settings) {}

  const Decision& decide(const NodeState& node, std::span<const Applicant> applicants) override;
  void observe(Seconds predicted, Seconds measured, bool missed) override {
    feedback_.observe(predicted, measured, missed);
  }
  std::size_t view_depth() const override { return planned_ ? LookAhead::max_tasks : 4; }

 private:
  struct Release {
    Seconds time;
    double relief;  // Of what the first blocked task lacks.
    Tokens held;
  };

  // The first task in the policy's order that does not fit.
  struct Blocked {
    Tokens need;
    Seconds ready = unstated;
    Seconds since{0};
  };

  void note_blocked(const NodeState& node, const Applicant& applicant);
  void draw_profile(const NodeState& node);
  Seconds set_aside_for(const Applicant& applicant) const;
  std::size_t choose_tasks(const NodeState& node, std::span<const Applicant> applicants);
  void apply(const StartPlan& plan, const NodeState& node, std::span<const Applicant> applicants,
             Starter& starter);

  double beta_;
  Feedback feedback_;
  LookAhead look_ahead_;
  Decision decision_;
  bool planned_ = false;
  Blocked blocked_;
  Seconds guessed_duration_{0};
  std::vector<Release> releases_;
  TokenProfile profile_;
  std::vector<PlannedStart> tasks_;
  std::vector<std::uint32_t> jobs_;
  std::vector<bool> in_plan_;
};

}  // namespace weft
