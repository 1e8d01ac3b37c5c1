// The mean of a sum of rectangles over each of a number of equal steps of time. Adding one costs the same
// whatever its length.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/report/json.hpp"

namespace weft {

class Steps {
 public:
  Steps(double begin, double end, std::size_t count)
      : begin_(begin), per_second_(count / std::max(end - begin, 1e-9)), changes_(count + 2) {}

  void add(double from, double to, double height) {
    if (!std::isfinite(height)) return;
    rise(from, height);
    rise(to, -height);
  }

  void rise(double time, double height) {
    const double at =
        std::clamp((time - begin_) * per_second_, 0.0, static_cast<double>(changes_.size() - 2));
    const auto step = static_cast<std::size_t>(at);
    changes_[step] += height * (static_cast<double>(step + 1) - at);
    changes_[step + 1] += height * (at - static_cast<double>(step));
  }

  std::vector<double> means() const {
    std::vector<double> means(changes_.size() - 2);
    double level = 0;
    for (std::size_t step = 0; step < means.size(); ++step)
      means[step] = std::max(0.0, level += changes_[step]);
    return means;
  }

  Json json() const {
    return Json::map(means(), [](double mean) { return std::round(mean * 1e6) / 1e6; });
  }

 private:
  double begin_;
  double per_second_;
  std::vector<double> changes_;
};

}  // namespace weft
