// Durations, and moments on the run's clock, which starts when the run was first launched.
#pragma once

#include <chrono>
#include <cmath>
#include <limits>

namespace weft {

using Seconds = std::chrono::duration<double>;

inline constexpr Seconds never{std::numeric_limits<double>::infinity()};
inline constexpr Seconds unstated{std::numeric_limits<double>::quiet_NaN()};

inline bool is_stated(Seconds time) { return !std::isnan(time.count()); }
inline bool is_finite(Seconds time) { return std::isfinite(time.count()); }

}  // namespace weft
