// Admission with no look-ahead: of the tasks that fit, those with the earliest deadlines start.
#pragma once

#include "mpi_agents/admission/admission.hpp"

namespace weft {

class EdfAdmission final : public Admission {
 public:
  explicit EdfAdmission(const AdmissionSettings& settings) : beta_(settings.beta) {}

  const Decision& decide(const NodeState& node, std::span<const Applicant> applicants) override;
  void observe(Seconds, Seconds, bool) override {}
  std::size_t view_depth() const override { return 16; }

 private:
  double beta_;
  Decision decision_;
  std::vector<std::pair<double, std::uint32_t>> by_due_;
};

}  // namespace weft
