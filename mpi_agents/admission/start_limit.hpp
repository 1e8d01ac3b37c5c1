// The token filter and the limit on starts per decision, which both kinds of admission obey.
#pragma once

#include <algorithm>

#include "mpi_agents/admission/admission.hpp"

namespace weft {

// Builds a decision: hands out the free tokens, up to min(pool room, beta * C / mean request, |D|) times.
class Starter {
 public:
  Starter(const NodeState& node, std::span<const Applicant> applicants, double beta, Decision& decision)
      : node_(node), applicants_(applicants), decision_(decision), free_(node.free) {
    double admissible = 0;
    double millicpus = 0;
    for (const Applicant& applicant : applicants) {
      if (!applicant.need.fits_in(free_)) continue;
      ++admissible;
      millicpus += applicant.need.millicpus;
    }
    const double adaptive = millicpus > 0 ? beta * free_.millicpus * admissible / millicpus : admissible;
    decision.starts.clear();
    decision.review = never;
    decision.awaited.reset();
    decision.objective = 0;
    decision.start_limit = static_cast<std::uint32_t>(
        std::min({static_cast<double>(node.pool_room), std::max(adaptive, 1.0), admissible}));
  }

  bool fits(std::size_t position) const { return applicants_[position].need.fits_in(free_); }
  bool at_limit() const { return decision_.starts.size() >= decision_.start_limit; }

  // Of one that fits. False at the limit, which spreads a burst of starts and must not idle the tokens.
  bool start(std::size_t position) {
    if (at_limit()) {
      if (decision_.starts.size() < node_.pool_room) decision_.review = node_.now + moment;
      return false;
    }
    free_ -= applicants_[position].need;
    decision_.starts.push_back(static_cast<std::uint32_t>(position));
    return true;
  }

  // Starts whatever fits, in the policy's order.
  void start_in_order() {
    for (std::size_t position = 0; position < applicants_.size(); ++position) {
      if (fits(position) && !start(position)) return;
    }
  }

 private:
  static constexpr Seconds moment{0.001};

  const NodeState& node_;
  std::span<const Applicant> applicants_;
  Decision& decision_;
  Tokens free_;
};

// Whether stated deadlines of different jobs compete. If not, the policy's order is the deadlines' order.
inline bool deadlines_compete(std::span<const Applicant> applicants) {
  return std::ranges::any_of(applicants, &Applicant::firm) &&
         std::ranges::any_of(applicants, [&](const Applicant& one) { return one.job != applicants[0].job; });
}

}  // namespace weft
