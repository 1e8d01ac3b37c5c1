#include "mpi_agents/admission/edf.hpp"

#include "mpi_agents/admission/start_limit.hpp"

namespace weft {

const Decision& EdfAdmission::decide(const NodeState& node, std::span<const Applicant> applicants) {
  Starter starter(node, applicants, beta_, decision_);
  if (!deadlines_compete(applicants)) {
    starter.start_in_order();
    return decision_;
  }

  by_due_.clear();
  for (std::uint32_t position = 0; position < applicants.size(); ++position) {
    if (starter.fits(position)) by_due_.emplace_back(applicants[position].due.count(), position);
  }
  while (!by_due_.empty()) {
    const auto earliest = std::ranges::min_element(by_due_);
    // The deadline chooses the job. Among its tasks, the policy's order holds their priorities.
    const std::uint32_t job = applicants[earliest->second].job;
    const auto first =
        std::ranges::find(by_due_, job, [&](auto entry) { return applicants[entry.second].job; });
    if (!starter.start(first->second)) break;
    by_due_.erase(first);
    std::erase_if(by_due_, [&](auto entry) { return !starter.fits(entry.second); });
  }
  return decision_;
}

}  // namespace weft
