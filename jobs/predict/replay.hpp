// Predicts a log's rows as they came, each from only those whose cost was known by then.
#pragma once

#include <vector>

#include "jobs/predict/examples.hpp"
#include "jobs/predict/predictor.hpp"

namespace weft {

// `log` has dates, in any order; a row whose cost never became known has an infinite `known`. The result
// is NaN for a row of which nothing could be said yet.
std::vector<float> replay(const Examples& log, Lookup lookup = Lookup::hashed);

}  // namespace weft
