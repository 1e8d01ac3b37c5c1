// Finds near points by locality-sensitive hashing. A key is the answers to a series of predicates, and each
// answer selects the next predicate, so every part of the space has the hash that suits it. A crowded bucket
// gets a longer key; a query widens from its own bucket to those whose keys are cheapest to reach.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "jobs/predict/metric.hpp"
#include "jobs/predict/predicate.hpp"

namespace weft {

struct Search {
  std::span<const float> point;
  std::size_t count = 0;                          // How many neighbours.
  bool exact = false;                             // Rank every point.
  std::function<bool(std::uint32_t row)> admits;  // May be empty.
};

class HashIndex {
 public:
  HashIndex(const Points& points, Metric metric, bool parallel);

  const Metric& metric() const { return metric_; }
  // Takes in the last of `points`, which are otherwise those that it has seen.
  void add_last(const Points& points);
  // The nearest first.
  std::vector<Neighbour> nearest(const Search& search) const;

 private:
  // A key's prefix: a predicate and the two longer prefixes, or else a bucket.
  struct Part {
    Predicate predicate;
    std::uint32_t halves = 0;  // The part where the predicate fails; the other follows it. 0 for a bucket.
    std::uint32_t crowd = 0;   // The size at which the bucket is split.
    std::vector<std::uint32_t> rows;
    std::vector<float> blocks;  // For each 16 rows, their coordinates axis by axis.
  };
  struct Table {
    std::vector<float> weights;  // 0 for the axes that its keys leave out.
    std::vector<Part> parts;
  };
  class Ranking;

  void split(Table& table, std::uint32_t first, const Points& points) const;
  void store(Part& bucket, std::size_t position, const Points& points) const;
  void widen(const Table& table, Ranking& ranking) const;

  Metric metric_;
  std::vector<std::uint32_t> axes_;  // Those that have weight.
  std::vector<Table> tables_;
};

}  // namespace weft
