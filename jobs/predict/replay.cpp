#include "jobs/predict/replay.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace weft {
namespace {

std::vector<std::uint32_t> order_by(const Examples& log, double Dates::* date) {
  std::vector<std::uint32_t> order(log.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t row) { return std::pair(log.dates[row].*date, row); });
  return order;
}

}  // namespace

std::vector<float> replay(const Examples& log, Lookup lookup) {
  const auto by_end = order_by(log, &Dates::known);
  std::vector<float> predicted(log.size(), NAN);
  std::vector<bool> was_asked(log.size());
  Examples known{.rows = {log.rows.width}};
  std::optional<Predictor> predictor;
  std::size_t trained_on = 0;
  for (const auto query : order_by(log, &Dates::asked)) {
    const double now = log.dates[query].asked;
    while (known.size() < log.size()) {
      const auto row = by_end[known.size()];
      // A row that took no time must not foretell itself.
      if (log.dates[row].known > now || !was_asked[row]) break;
      known.rows.add(log.rows[row]);
      known.costs.push_back(log.costs[row]);
      known.dates.push_back(log.dates[row]);
      if (predictor) predictor->add(log.rows[row], log.dates[row].asked, log.costs[row]);
    }
    if (known.size() > 2 * trained_on) {
      trained_on = known.size();
      predictor.emplace(known);
    }
    if (predictor) predicted[query] = predictor->predict(log.rows[query], now, lookup).cost;
    was_asked[query] = true;
  }
  return predicted;
}

}  // namespace weft
