// Means, quantiles and samples, as the predictor's parts need them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weft {

struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  // Of the differences from the mean.

  void add(double value) {
    const double difference = value - mean;
    mean += difference / ++count;
    squares += difference * (value - mean);
  }
  double variance() const { return count > 1 ? squares / (count - 1) : 0; }
};

// Reorders `values`, which is not empty.
template <class T>
T quantile(std::vector<T>& values, double share) {
  const auto rank = std::min(values.size() - 1, static_cast<std::size_t>(share * values.size()));
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

// A hash of a small number: the same on every machine, and good in its high bits.
constexpr std::uint32_t scramble(std::uint64_t number) {
  number = (number + 1) * 0x9E3779B97F4A7C15ULL;
  return static_cast<std::uint32_t>(((number ^ number >> 29U) * 0xD6E8FEB86659FD93ULL) >> 32U);
}

// Up to `most` of `count` rows, rising: one from each stretch, at no fixed stride that a grid could match.
inline std::vector<std::uint32_t> sample_rows(std::size_t count, std::size_t most) {
  std::vector<std::uint32_t> rows(std::min(count, most));
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::size_t first = at * count / rows.size();
    rows[at] = static_cast<std::uint32_t>(first + scramble(at) % ((at + 1) * count / rows.size() - first));
  }
  return rows;
}

}  // namespace weft
