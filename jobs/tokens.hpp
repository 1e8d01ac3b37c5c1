// What a task needs and an agent has. Whole numbers, so that taking and returning never drifts.
#pragma once

#include <cstdint>
#include <limits>

namespace weft {

inline constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t millicpus_per_cpu = 1000;

struct Tokens {
  std::int64_t millicpus = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t gpus = 0;
  std::int64_t io = 0;

  constexpr double cpus() const { return static_cast<double>(millicpus) / millicpus_per_cpu; }

  constexpr bool fits_in(const Tokens& room) const {
    return millicpus <= room.millicpus && memory_bytes <= room.memory_bytes && gpus <= room.gpus &&
           io <= room.io;
  }
  constexpr Tokens& operator+=(const Tokens& other) {
    millicpus += other.millicpus;
    memory_bytes += other.memory_bytes;
    gpus += other.gpus;
    io += other.io;
    return *this;
  }
  constexpr Tokens& operator-=(const Tokens& other) {
    return *this += Tokens{-other.millicpus, -other.memory_bytes, -other.gpus, -other.io};
  }
  friend constexpr Tokens operator+(Tokens a, const Tokens& b) { return a += b; }
  friend constexpr Tokens operator-(Tokens a, const Tokens& b) { return a -= b; }
  friend constexpr bool operator==(const Tokens&, const Tokens&) = default;
};

}  // namespace weft
