// Seeded draws that are the same with every standard library, which those of <random> are not.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace weft {

class Chance {
 public:
  explicit Chance(std::uint64_t seed) : engine_(seed) {}

  double between(double low, double high) { return low + (high - low) * std::ldexp(engine_() >> 11, -53); }
  std::uint32_t below(std::uint32_t count) { return engine_() % count; }
  double exponential() { return -std::log1p(-between(0, 1)); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace weft
