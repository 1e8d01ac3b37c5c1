// The choices of a run that its agents act on. The same on every rank, and plain bytes.
#pragma once

#include <cstdint>

#include "jobs/seconds.hpp"
#include "mpi_agents/admission/admission.hpp"
#include "mpi_agents/policy/cost_matrix.hpp"

namespace weft {

enum class PolicyKind : std::uint8_t { adaptive, reserve, meta, fifo_llf };

// Whether a region's first controller assigns all its tasks.
constexpr bool is_central(PolicyKind policy) {
  return policy == PolicyKind::meta || policy == PolicyKind::fifo_llf;
}

// A region's idle agents are the bits of one word.
inline constexpr std::uint32_t max_region_size = 64;

struct Settings {
  PolicyKind policy = PolicyKind::adaptive;
  AdmissionSettings admission;
  Load cost_weights = default_cost_weights;
  std::uint32_t region_size = 0;    // 0: chosen from the hosts.
  std::uint32_t max_failures = 0;   // 0: no limit.
  Seconds launched{0};              // When this launch began, on the run's clock.
  Seconds stop_at = never;          // When running tasks are cancelled: the wall time less its margin.
  bool stay = false;                // Wait for more jobs when all have ended.
  bool wait_for_transfers = false;  // Simulated and emulated tasks have no real inputs to wait for.
};

}  // namespace weft
