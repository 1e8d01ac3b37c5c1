// What the observations of one kind of task say about others of that kind.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "jobs/forecast.hpp"
#include "jobs/predict/observation.hpp"
#include "jobs/predict/predictor.hpp"

namespace weft {

class KindModel {
 public:
  struct Sample {
    const Observation* observation;
    float seconds;  // At speed 1.
  };

  // What some of the tasks do not state. The rest is not modelled.
  struct Wanted {
    bool times = false;
    bool memory = false;
  };

  // `samples` is not empty, and has the oldest first. The model keeps no pointer into it.
  KindModel(std::span<const Sample> samples, std::uint64_t present_run, Effort effort, Wanted wanted);

  // Takes in a task of the present run, and keeps the weights.
  void add(const Sample& sample);

  // If so, every task gets the same estimate, and need not be described.
  bool is_uniform() const { return !time_ && !memory_; }
  // Whether a task's metadata changes what it wants to know.
  bool tells_apart(Wanted wanted) const { return (wanted.times && time_) || (wanted.memory && memory_); }
  // For a task whose metadata does not.
  Estimate typical() const;
  bool uses(std::uint32_t key) const { return columns_.contains(key); }
  std::size_t size() const { return size_; }

  Estimate estimate(const Metadata& metadata) const;
  // What the other samples say of that one's time.
  float expected_seconds(const Sample& sample) const;

 private:
  void choose_columns(std::span<const Sample> samples);
  std::vector<Value> row_of(const Metadata& metadata) const;
  Examples tabulate(std::span<const Sample> samples, std::uint64_t present_run);

  std::unordered_map<std::uint32_t, std::uint32_t> columns_;  // By key.
  std::unordered_set<std::uint32_t> identities_;
  std::size_t size_ = 0;
  double present_date_ = 0;
  float typical_seconds_ = 0;
  float most_memory_bytes_ = 0;
  std::optional<Predictor> time_;  // None where the samples hardly differ.
  std::optional<Predictor> memory_;
};

}  // namespace weft
