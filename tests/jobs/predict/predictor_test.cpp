#include "jobs/predict/predictor.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "jobs/predict/replay.hpp"
#include "jobs/predict/speeds.hpp"

namespace weft {
namespace {

Value number(double value) { return Value::of_number(value); }

// The cost is a size times a rate that depends on a category. Two more attributes are noise.
Examples draw(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> size(1, 100);
  Examples examples{.rows = {4}};
  for (std::size_t row = 0; row < count; ++row) {
    const unsigned category = random() % 5;
    const double input = size(random);
    examples.rows.add(std::array{Value::of_code(random() % 40), number(input), number(size(random)),
                                 Value::of_code(category)});
    examples.costs.push_back(static_cast<float>(input * (1U << category)));
  }
  return examples;
}

float error_quantile(const std::vector<Prediction>& predictions, const Examples& truth, double share) {
  std::vector<float> errors(truth.size());
  for (std::size_t row = 0; row < truth.size(); ++row)
    errors[row] = std::abs(predictions[row].cost / truth.costs[row] - 1);
  return quantile(errors, share);
}

TEST(Value, EqualNumbersAndWordsAreEqualHoweverTheyAreWritten) {
  EXPECT_EQ(Value::of_text("1e3").label, Value::of_text("+1000.0").label);
  EXPECT_EQ(Value::of_text("-0").label, Value::of_text("0").label);
  EXPECT_EQ(Value::of_text("H264").label, Value::of_text("h264").label);
  EXPECT_NE(Value::of_text("h264").label, Value::of_text("h265").label);
  EXPECT_FALSE(Value::of_text("3g").is_number());
  EXPECT_TRUE(Value::of_text("").is_missing());
  EXPECT_TRUE(Value::of_text("inf").is_missing());
}

TEST(Predictor, FindsTheAttributesThatMatter) {
  const Examples queries = draw(300, 2);
  const Predictor predictor(draw(3000, 1), {.trials = 500});
  EXPECT_LT(error_quantile(predictor.predict_all(queries.rows), queries, 0.95), 0.03);
  EXPECT_LT(error_quantile(predictor.predict_all(queries.rows, 0, Lookup::exact), queries, 0.95), 0.03);
}

TEST(Predictor, GivesTheSameWithAndWithoutThreads) {
  const Examples examples = draw(500, 1);
  const Examples queries = draw(50, 2);
  const auto alone = Predictor(examples, {200, false}).predict_all(queries.rows);
  const auto together = Predictor(examples, {200, true}).predict_all(queries.rows);
  for (std::size_t row = 0; row < queries.size(); ++row) EXPECT_EQ(alone[row].cost, together[row].cost);
}

TEST(Predictor, FollowsATrendBeyondTheHistory) {
  const Predictor predictor(draw(1000, 1), {.trials = 500});
  const std::array query{Value::of_code(1), number(1000), number(5), Value::of_code(2)};
  EXPECT_NEAR(predictor.predict(query).cost, 4000, 800);
}

TEST(Predictor, AnswersAQueryThatLacksAttributesOrHasNewOnes) {
  const Predictor predictor(draw(1000, 1), {.trials = 500});
  EXPECT_NEAR(predictor.predict(std::array{Value{}, number(50), Value{}, Value::of_code(3)}).cost, 400, 20);
  for (const Value odd : {Value{}, Value::of_text("new"), number(-1e20), number(0)}) {
    const float cost = predictor.predict(std::array{odd, odd, odd, odd}).cost;
    EXPECT_TRUE(cost > 0 && std::isfinite(cost)) << cost;
  }
}

TEST(Predictor, RecallsARowByALabelThatOnlyItHas) {
  std::mt19937 random(1);
  Examples examples{.rows = {2}};
  for (unsigned row = 0; row < 3000; ++row) {
    examples.rows.add(std::array{Value::of_code(row), number(row)});
    examples.costs.push_back(static_cast<float>(1 + random() % 100));
  }
  const Predictor predictor(examples, {.trials = 300});
  EXPECT_LT(error_quantile(predictor.predict_all(examples.rows), examples, 0.95), 0.1);
}

TEST(Predictor, CopesWithOneRowEqualRowsAndNoCost) {
  for (const std::size_t count : {1, 2, 3, 5000}) {
    for (const float cost : {0.0F, 7.0F}) {
      Examples examples{.rows = {1}, .costs = std::vector<float>(count, cost)};
      for (std::size_t row = 0; row < count; ++row) examples.rows.add(std::array{number(1)});
      EXPECT_NEAR(Predictor(examples, {.trials = 50}).predict(std::array{number(2)}).cost, cost, 1e-4);
    }
  }
}

TEST(Predictor, SidesWithTheLargerOfTwoGroups) {
  Examples examples{.rows = {1}};
  for (unsigned row = 0; row < 60; ++row) {
    examples.rows.add(std::array{number(1)});
    examples.costs.push_back(row % 3 == 0 ? 1000 : 10);
  }
  const Prediction prediction = Predictor(examples).predict(std::array{number(1)});
  EXPECT_NEAR(prediction.cost, 10, 0.5);
  EXPECT_NEAR(prediction.high, 1000, 1);
}

TEST(HashIndex, FindsMostOfTheTrueNeighboursAlsoAmongPointsAddedLater) {
  const Examples examples = draw(20'000, 1);
  const Attributes attributes(examples);
  Points points;
  attributes.append(examples.rows[0], 0, 1, points);
  HashIndex index(points, attributes.first_metric(), false);
  for (std::size_t row = 1; row < examples.size(); ++row) {
    attributes.append(examples.rows[row], 0, 1, points);
    index.add_last(points);
  }
  std::size_t agreed = 0;
  for (std::uint32_t row = 0; row < 100; ++row) {
    const auto hashed = index.nearest({points[row], 32});
    const auto exact = index.nearest({points[row], 32, true});
    ASSERT_EQ(hashed.size(), 32U);
    EXPECT_EQ(hashed.front().row, row);
    EXPECT_TRUE(std::is_sorted(hashed.begin(), hashed.end()));
    agreed += std::ranges::count_if(
        hashed, [&](const Neighbour& near) { return near.distance <= exact.back().distance; });
  }
  EXPECT_GT(agreed, 100 * 32 * 7 / 10);
}

// Each user's cost changes every twenty jobs.
Examples changing_log() {
  Examples log{.rows = {1}};
  for (unsigned job = 0; job < 1200; ++job) {
    log.rows.add(std::array{Value::of_code(job % 4)});
    log.costs.push_back(static_cast<float>(1U << scramble(job / 80 * 4 + job % 4) % 8));
    log.dates.push_back({job * 10.0, job * 10.0 + 15});
  }
  return log;
}

TEST(Replay, FollowsRecentJobs) {
  const Examples log = changing_log();
  const auto predicted = replay(log);
  std::size_t right = 0;
  for (std::size_t job = 600; job < log.size(); ++job)
    right += std::abs(predicted[job] / log.costs[job] - 1) < 0.1 ? 1 : 0;
  EXPECT_GT(right, 510U);
}

TEST(Replay, KnowsNothingOfJobsThatHadNotEnded) {
  Examples log = changing_log();
  log.dates[300].known = log.dates[300].asked;
  const auto before = replay(log);
  for (std::size_t job = 299; job < log.size(); ++job) log.costs[job] = 5000;
  const auto after = replay(log);
  EXPECT_TRUE(std::isnan(before[0]) && std::isnan(before[1]));
  for (std::size_t job = 2; job <= 300; ++job) EXPECT_EQ(before[job], after[job]) << job;
}

SpeedEvidence evidence_of(const std::vector<double>& slowness, int each, double noise, std::mt19937& random) {
  std::normal_distribution<double> normal(0, noise);
  SpeedEvidence evidence{.stated = true};
  for (std::uint32_t agent = 0; agent < slowness.size(); ++agent) {
    for (int task = 0; task < each; ++task)
      evidence.overruns[agent].add(std::log(slowness[agent]) + normal(random));
  }
  return evidence;
}

TEST(Speeds, NoiseAndACommonErrorAreNotSpeeds) {
  std::mt19937 random(1);
  const std::array kinds{evidence_of(std::vector<double>(500, 1), 3, 0.5, random),
                         evidence_of({3, 3, 3}, 30, 0.05, random)};
  for (const SpeedFactors& factors : learn_speeds(kinds)) EXPECT_TRUE(factors.empty());
}

TEST(Speeds, AreLearntByKindAndCarriedOverOnlyWhereKindsAgree) {
  std::mt19937 random(1);
  const std::array kinds{evidence_of({1, 1, 1, 2, 0.5}, 30, 0.05, random),
                         evidence_of({1, 1, 1, 2, 1}, 30, 0.05, random), SpeedEvidence{}};
  const auto factors = learn_speeds(kinds);
  EXPECT_EQ(factors[0].size(), 2U);
  EXPECT_NEAR(factors[0].at(4), 2, 0.1);
  for (const SpeedFactors& kind : factors) EXPECT_NEAR(kind.at(3), 0.5, 0.03);
  EXPECT_EQ(factors[1].size() + factors[2].size(), 2U);
}

}  // namespace
}  // namespace weft
