// The time of one admission decision, by kind and by how many tasks wait.
#include <benchmark/benchmark.h>

#include <random>

#include "mpi_agents/admission/admission.hpp"

namespace weft {
namespace {

void time_decisions(benchmark::State& state, AdmissionKind kind, const NodeState& node,
                    std::span<const Applicant> applicants) {
  const auto admission = make_admission({.kind = kind});
  while (state.KeepRunning()) benchmark::DoNotOptimize(admission->decide(node, applicants).starts.data());
}

// Jobs of mixed shapes with deadlines, on a node of 64 CPUs that is three quarters full.
void crowded(benchmark::State& state, AdmissionKind kind) {
  std::mt19937 random(1);
  std::uniform_real_distribution duration(1.0, 20.0);
  const Tokens shapes[] = {
      {1000, 1, 0, 0}, {4000, 4, 0, 0}, {1000, 12, 0, 0}, {1000, 2, 0, 2}, {32000, 16, 0, 1}};
  std::vector<Applicant> applicants;
  for (std::uint32_t job = 0; job < state.range(0); ++job) {
    const Seconds work{duration(random)};
    applicants.push_back({shapes[random() % 5], work, work + Seconds{0.2 * job}, {}, true, true, job});
  }
  std::vector<Occupant> running(48);
  for (Occupant& occupant : running) occupant = {shapes[0], Seconds{duration(random)}, true};
  time_decisions(state, kind, {{}, {64000, 128, 0, 8}, {16000, 80, 0, 8}, 1000, running}, applicants);
}

void one_slot(benchmark::State& state, AdmissionKind kind) {
  const Tokens slot{millicpus_per_cpu};
  time_decisions(state, kind, {{}, slot, slot, 1, {}}, std::vector<Applicant>(4, {slot, Seconds{1}}));
}

BENCHMARK_CAPTURE(crowded, mpc, AdmissionKind::mpc)->RangeMultiplier(10)->Range(10, 10'000);
BENCHMARK_CAPTURE(crowded, edf, AdmissionKind::edf)->RangeMultiplier(10)->Range(10, 10'000);
BENCHMARK_CAPTURE(one_slot, mpc, AdmissionKind::mpc);
BENCHMARK_CAPTURE(one_slot, edf, AdmissionKind::edf);

}  // namespace
}  // namespace weft

BENCHMARK_MAIN();
