// The hash index against an exact search: time for a query, and median error, as the history grows.
// The rows are synthetic: two categories, a user, four numbers that matter and two that do not.
#include <benchmark/benchmark.h>
#include <omp.h>

#include <map>
#include <random>

#include "jobs/predict/predictor.hpp"
#include "jobs/predict/statistics.hpp"

namespace weft {
namespace {

constexpr std::size_t query_count = 1000;

Examples draw_examples(std::size_t count, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  const auto size = [&] { return std::exp(normal(random)); };
  const auto taste = [](std::uint32_t code) { return scramble(code) * 0x1p-32; };
  Examples examples{.rows = {9}};
  for (std::size_t row = 0; row < count; ++row) {
    const std::uint32_t program = random() % 12, mode = random() % 3, user = random() % 200;
    const double input = size(), steps = size(), depth = 1 + random() % 8, tolerance = size();
    examples.rows.add(std::array{Value::of_code(program), Value::of_code(mode), Value::of_code(user),
                                 Value::of_number(input), Value::of_number(steps), Value::of_number(depth),
                                 Value::of_number(tolerance), Value::of_number(size()),
                                 Value::of_number(size())});
    const double work =
        std::pow(input, 0.5 + taste(program)) * steps + depth * (mode + 1) / std::sqrt(tolerance);
    examples.costs.push_back(
        static_cast<float>(work * std::exp(3 * taste(program + 100) + 0.1 * normal(random))));
  }
  return examples;
}

const Predictor& predictor_of(std::size_t rows) {
  static std::map<std::size_t, Predictor> built;
  if (!built.contains(rows)) built.emplace(rows, draw_examples(rows, 1));
  return built.at(rows);
}

void query(benchmark::State& state, Lookup lookup) {
  const Predictor& predictor = predictor_of(state.range(0));
  const Examples queries = draw_examples(query_count, 2);
  omp_set_num_threads(static_cast<int>(state.range(1)));
  std::vector<Prediction> predictions;
  for ([[maybe_unused]] auto pass : state) predictions = predictor.predict_all(queries.rows, 0, lookup);
  std::vector<float> errors(query_count);
  for (std::size_t row = 0; row < query_count; ++row)
    errors[row] = std::abs(predictions[row].cost / queries.costs[row] - 1);
  state.counters["median_error_percent"] = 100 * quantile(errors, 0.5);
  state.counters["per_query"] = {query_count,
                                 benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void sizes(benchmark::internal::Benchmark* each) {
  each->ArgNames({"rows", "threads"})->ArgsProduct({{100'000, 1'000'000}, {1, 2}});
  each->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(query, hashed, Lookup::hashed)->Apply(sizes);
BENCHMARK_CAPTURE(query, exact, Lookup::exact)->Apply(sizes);

}  // namespace
}  // namespace weft

BENCHMARK_MAIN();
