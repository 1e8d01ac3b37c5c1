// Predicts the run times in a log in Standard Workload Format, as a scheduler could have at the time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/predict/predictor.hpp"
#include "jobs/seconds.hpp"

namespace weft {

struct LoggedPrediction {
  std::int64_t job = 0;
  Seconds seconds{0};
};

// In the log's order. Each rests on what its job asked for, and on the jobs that had ended when it came.
std::vector<LoggedPrediction> replay_batch_log(const std::string& path, Lookup lookup);

}  // namespace weft
