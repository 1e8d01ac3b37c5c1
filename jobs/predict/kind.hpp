// One kind of task during a run: its past, a sample of its finished tasks, and the model of both.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/predict/kind_model.hpp"
#include "jobs/predict/speeds.hpp"

namespace weft {

inline constexpr std::uint64_t present_run = ~std::uint64_t{0};

// Agents by the `name_key` of their host.
using AgentsByHost = std::unordered_map<std::uint32_t, std::vector<std::uint32_t>>;

// Few queries repay little work: the model then rests on the latest observations, and on those of the very
// tasks that are asked about.
inline constexpr std::size_t few_queries = 32;

// What a forecast is going to ask of a kind.
struct Demand {
  std::size_t queries = 0;
  KindModel::Wanted wanted;
  std::vector<std::uint32_t> identities;  // Sorted; only if the queries are few.
  std::size_t most_trials = 0;
};

class Kind {
 public:
  Kind(std::uint32_t key, std::string type, std::span<const Observation> past)
      : key(key), type(std::move(type)), past_(past) {}

  const std::uint32_t key;
  const std::string type;

  bool has_observations() const { return !past_.empty() || arrivals_ > 0; }
  // Counts a finished task. Returns the place to describe it in, or null if the sample leaves it out.
  Observation* admit(bool brief, bool to_save);
  // Marked as observations of that run.
  std::vector<Observation> take_unsaved(std::uint64_t run);

  void expect(Demand demand);
  // Brought up to date. Needs observations.
  const KindModel& model();

  SpeedEvidence speed_evidence(const AgentsByHost& hosts);
  const SpeedFactors& speeds() const { return speeds_; }
  void set_speeds(SpeedFactors speeds, const AgentsByHost& hosts);

 private:
  struct Kept {
    Observation observation;
    std::uint64_t arrival = 0;
    bool to_save = false;
  };
  struct Reservoir {
    std::vector<Kept> kept;
    std::uint64_t offered = 0;
  };

  KindModel::Sample sample_of(const Observation& observation) const;
  std::vector<const Observation*> observations() const;
  void fit();

  std::span<const Observation> past_;
  Reservoir lasting_, brief_;  // Apart, so that a flood of brief tasks does not crowd out the others.
  std::uint64_t arrivals_ = 0;
  Demand demand_;  // That the model is made for.
  SpeedFactors speeds_;
  std::unordered_map<std::uint32_t, double> host_speeds_;

  std::optional<KindModel> model_;
  std::uint64_t arrivals_fitted_ = 0;
  std::uint64_t arrivals_added_ = 0;
};

}  // namespace weft
