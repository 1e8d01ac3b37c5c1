// What admission has learnt from the attempts that ended on its node.
#pragma once

#include <algorithm>

#include "jobs/seconds.hpp"

namespace weft {

class Feedback {
 public:
  void observe(Seconds predicted, Seconds measured, bool missed) {
    miss_rate_ += gain * ((missed ? 1 : 0) - miss_rate_);
    if (!is_stated(predicted)) {
      longest_guessed_ = std::max(longest_guessed_ * fading, measured);
    } else if (predicted > Seconds{0}) {
      stretch_ += gain * (std::clamp(measured / predicted, 1 / max_stretch, max_stretch) - stretch_);
    }
  }

  // Measured over predicted time, lately.
  double stretch() const { return stretch_; }
  // The share of attempts that ended late, lately.
  double miss_rate() const { return miss_rate_; }
  // The longest that a task of unknown duration has lately taken; 0 before the first has ended.
  Seconds longest_guessed() const { return longest_guessed_; }

 private:
  static constexpr double gain = 0.05;
  static constexpr double fading = 0.99;
  static constexpr double max_stretch = 4;

  double stretch_ = 1;
  double miss_rate_ = 0;
  Seconds longest_guessed_{0};
};

}  // namespace weft
