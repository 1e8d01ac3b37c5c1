// Predicts a cost from the most alike rows of a history. Tables, batch logs and tasks all go through this.
#pragma once

#include <span>
#include <vector>

#include "jobs/predict/attributes.hpp"
#include "jobs/predict/examples.hpp"
#include "jobs/predict/hash_index.hpp"
#include "jobs/predict/vote.hpp"

namespace weft {

struct Effort {
  std::size_t trials = 2000;  // Rows tried to learn the weights; with 0 the attributes' scores serve.
  bool parallel = true;       // Use OpenMP threads. The results are the same without.
};

struct Prediction {
  float cost = 0;
  float high = 0;  // Few like rows cost more.
};

enum class Lookup : std::uint8_t { hashed, exact };

class Predictor {
 public:
  // `examples` is not empty.
  explicit Predictor(const Examples& examples, Effort effort = {});

  // Takes in one more example, and keeps the weights.
  void add(std::span<const Value> row, double date, float cost);

  Prediction predict(std::span<const Value> row, double date = 0, Lookup lookup = Lookup::hashed) const;
  std::vector<Prediction> predict_all(const Rows& rows, double date = 0,
                                      Lookup lookup = Lookup::hashed) const;
  // What the other examples say of the one that has this row and this cost.
  Prediction predict_without(std::span<const Value> row, double date, float cost) const;

 private:
  Prediction conclude(std::span<const float> point, std::span<const Neighbour> neighbours) const;

  Effort effort_;
  Attributes attributes_;
  Points points_;
  HashIndex index_;
  VoteRule rule_;
};

}  // namespace weft
