#include "jobs/predict/hash_index.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <queue>

namespace weft {
namespace {

constexpr std::size_t lanes = 16;
constexpr std::uint32_t bucket_rows = 64;
constexpr std::size_t ranked_per_neighbour = 12;  // In each table.
constexpr std::size_t most_fine_tables = 3;
constexpr float least_fine_weight = 0.3F;

using Lanes = std::array<float, lanes>;

template <float (*gap)(float, float)>
void add_gaps(Lanes& distances, const float* stored, float query, float weight) {
#pragma omp simd
  for (std::size_t lane = 0; lane < lanes; ++lane) distances[lane] += weight * gap(query, stored[lane]);
}

// In the order of neighbours, since no distance is negative.
std::uint64_t packed(Neighbour neighbour) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(neighbour.distance)} << 32U | ~neighbour.row;
}

Neighbour unpacked(std::uint64_t key) {
  return {std::bit_cast<float>(static_cast<std::uint32_t>(key >> 32U)), ~static_cast<std::uint32_t>(key)};
}

}  // namespace

// The nearest points that one query has met so far.
class HashIndex::Ranking {
 public:
  Ranking(const HashIndex& index, const Search& search)
      : search(search), stride_(index.axes_.size() * lanes) {
    for (std::size_t at = 0; at < index.axes_.size(); ++at) {
      const std::size_t axis = index.axes_[at];
      if (std::isnan(search.point[axis])) continue;
      terms_.push_back(
          {index.metric_.kind(axis), at * lanes, search.point[axis], index.metric_.weights[axis]});
    }
    found_.reserve(2 * search.count + lanes);
  }

  const Search& search;
  std::size_t refused = 0;

  float reach() const { return worst_.distance; }

  // Ranks about `most` of the bucket's rows, the latest, and says how many.
  std::size_t rank(const Part& bucket, std::size_t most) {
    const std::size_t size = bucket.rows.size();
    const std::size_t first = size > most + bucket_rows ? (size - most) / lanes * lanes : 0;
    for (std::size_t at = first; at < size; at += lanes) {
      const Lanes distances = measure(bucket.blocks.data() + at / lanes * stride_);
      for (std::size_t lane = 0; lane < std::min(lanes, size - at); ++lane) {
        if (distances[lane] <= worst_.distance) offer({distances[lane], bucket.rows[at + lane]});
      }
    }
    return size - first;
  }

  // The next table can offer the same rows again.
  void change_table() {
    earlier_ = found_;
    std::ranges::sort(earlier_);
  }

  std::vector<Neighbour> finish() && {
    trim();
    std::ranges::sort(found_);
    std::vector<Neighbour> nearest(found_.size());
    std::ranges::transform(found_, nearest.begin(), unpacked);
    return nearest;
  }

 private:
  struct Term {
    AxisKind kind;
    std::size_t offset;
    float query;
    float weight;
  };

  Lanes measure(const float* block) const {
    Lanes distances{};
    for (const Term& term : terms_) {
      const float* stored = block + term.offset;
      if (term.kind == AxisKind::number) {
        add_gaps<number_gap>(distances, stored, term.query, term.weight);
      } else if (term.kind == AxisKind::label) {
        add_gaps<label_gap>(distances, stored, term.query, term.weight);
      } else {
        add_gaps<age_gap>(distances, stored, term.query, term.weight);
      }
    }
    return distances;
  }

  void offer(Neighbour candidate) {
    if (!(candidate < worst_)) return;
    if (search.admits && !search.admits(candidate.row)) {
      ++refused;
      return;
    }
    if (!std::ranges::binary_search(earlier_, packed(candidate))) found_.push_back(packed(candidate));
    if (++offered_ >= 2 * search.count) trim();
  }

  void trim() {
    if (found_.size() >= search.count) {
      std::ranges::nth_element(found_, found_.begin() + static_cast<std::ptrdiff_t>(search.count - 1));
      found_.resize(search.count);
      worst_ = unpacked(found_.back());
    }
    offered_ = found_.size();
  }

  std::size_t stride_;
  std::vector<Term> terms_;
  std::vector<std::uint64_t> found_;
  std::vector<std::uint64_t> earlier_;  // Sorted: what the tables before this one gave.
  std::size_t offered_ = 0;             // Those found, and the repeats since the last trim.
  Neighbour worst_{INFINITY, 0};
};

// A key on a fine label finds the rows that share a query's value, but only scatters the neighbours of a
// query whose value is new. So each such label leads one table, and the last table does without them.
HashIndex::HashIndex(const Points& points, Metric metric, bool parallel) : metric_(std::move(metric)) {
  std::vector<float> coarse = metric_.weights;
  std::vector<std::uint32_t> fine;
  for (std::uint32_t axis = 0; axis < metric_.width(); ++axis) {
    if (metric_.weights[axis] > 0) axes_.push_back(axis);
    if (!metric_.fine[axis]) continue;
    if (metric_.weights[axis] >= least_fine_weight && points.size() > bucket_rows) fine.push_back(axis);
    coarse[axis] = 0;
  }
  std::ranges::sort(fine, {}, [&](auto axis) { return std::pair(-metric_.weights[axis], axis); });
  fine.resize(std::min(fine.size(), most_fine_tables));
  tables_.assign(fine.size() + 1, {coarse, std::vector<Part>(1)});
  for (std::size_t table = 0; table < fine.size(); ++table) {
    for (const auto axis : std::span(fine).subspan(table))
      tables_[table].weights[axis] = metric_.weights[axis];
  }
#pragma omp parallel for schedule(dynamic) if (parallel)
  for (Table& table : tables_) {
    auto& rows = table.parts.front().rows;
    rows.resize(points.size());
    std::iota(rows.begin(), rows.end(), 0);
    split(table, 0, points);
  }
}

void HashIndex::store(Part& bucket, std::size_t position, const Points& points) const {
  const auto point = points[bucket.rows[position]];
  float* block = bucket.blocks.data() + position / lanes * axes_.size() * lanes;
  for (std::size_t at = 0; at < axes_.size(); ++at) block[at * lanes + position % lanes] = point[axes_[at]];
}

void HashIndex::split(Table& table, std::uint32_t first, const Points& points) const {
  for (std::vector<std::uint32_t> open{first}; !open.empty();) {
    const std::uint32_t at = open.back();
    open.pop_back();
    Part& part = table.parts[at];
    const auto predicate = part.rows.size() > bucket_rows
                               ? choose_predicate(points, part.rows, metric_, table.weights, at)
                               : std::nullopt;
    if (!predicate) {
      // Rows that no predicate parts are not tried again until they have doubled.
      const auto size = static_cast<std::uint32_t>(part.rows.size());
      part.crowd = size > bucket_rows ? 2 * size : bucket_rows + 1;
      part.blocks.resize((size + lanes - 1) / lanes * lanes * axes_.size());
      for (std::size_t position = 0; position < size; ++position) store(part, position, points);
      continue;
    }
    const auto halves = static_cast<std::uint32_t>(table.parts.size());
    const auto rows = std::move(part.rows);
    part = {*predicate, halves};
    table.parts.resize(halves + 2);
    for (const auto row : rows)
      table.parts[halves + (predicate->holds(points[row][predicate->axis]) ? 1 : 0)].rows.push_back(row);
    open.insert(open.end(), {halves, halves + 1});
  }
}

void HashIndex::add_last(const Points& points) {
  const auto row = static_cast<std::uint32_t>(points.size() - 1);
  for (Table& table : tables_) {
    std::uint32_t at = 0;
    while (table.parts[at].halves != 0) {
      const Predicate& predicate = table.parts[at].predicate;
      at = table.parts[at].halves + (predicate.holds(points[row][predicate.axis]) ? 1 : 0);
    }
    Part& bucket = table.parts[at];
    bucket.rows.push_back(row);
    bucket.blocks.resize((bucket.rows.size() + lanes - 1) / lanes * lanes * axes_.size());
    store(bucket, bucket.rows.size() - 1, points);
    if (bucket.rows.size() >= bucket.crowd) split(table, at, points);
  }
}

void HashIndex::widen(const Table& table, Ranking& ranking) const {
  // Nearest first, and among equals the longest key, which is the closest to the query's own.
  std::priority_queue<std::pair<float, std::uint32_t>> passed;
  const std::size_t budget = ranked_per_neighbour * ranking.search.count;
  const std::size_t refused_before = ranking.refused;
  std::size_t ranked = 0;
  for (passed.emplace(0.0F, 0); !passed.empty();) {
    const float detour = -passed.top().first;
    std::uint32_t at = passed.top().second;
    passed.pop();
    if (detour > ranking.reach()) return;
    while (table.parts[at].halves != 0) {
      const Part& part = table.parts[at];
      const float coordinate = ranking.search.point[part.predicate.axis];
      const std::uint32_t side = part.predicate.holds(coordinate) ? 1 : 0;
      const float gap = std::isnan(coordinate) ? 0 : part.predicate.crossing_gap(coordinate, metric_);
      const float cost = gap * metric_.weights[part.predicate.axis];
      const bool is_date = metric_.kind(part.predicate.axis) == AxisKind::date;
      passed.emplace(-(is_date ? std::max(detour, cost) : detour + cost), part.halves + 1 - side);
      at = part.halves + side;
    }
    ranked += ranking.rank(table.parts[at], budget);
    if (ranked >= budget + std::min(ranking.refused - refused_before, 8 * budget)) return;
  }
}

std::vector<Neighbour> HashIndex::nearest(const Search& search) const {
  Ranking ranking(*this, search);
  if (search.exact) {
    for (const Part& part : tables_.back().parts) ranking.rank(part, part.rows.size());
  } else {
    for (const Table& table : tables_) {
      ranking.change_table();
      widen(table, ranking);
    }
  }
  return std::move(ranking).finish();
}

}  // namespace weft
