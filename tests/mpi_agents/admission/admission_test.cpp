#include "mpi_agents/admission/admission.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace weft {
namespace {

using Starts = std::vector<double>;
constexpr AdmissionSettings edf{.kind = AdmissionKind::edf};
constexpr AdmissionSettings mpc{};

struct Request {
  Tokens need;
  double actual = 1;
  double predicted = actual;  // 0: a guess of one second.
  double arrival = 0;
  double due = 0;  // 0: no stated deadline.
  int job = -1;    // -1: a job of its own.
};

constexpr Tokens cpus(std::int64_t count, std::int64_t gpus = 0) {
  return {count * millicpus_per_cpu, 0, gpus, 0};
}

// Plays requests, which are in the policy's order, on one node.
class Node {
 public:
  Node(const AdmissionSettings& settings, Tokens capacity, std::vector<Request> requests,
       std::size_t pool = 1000)
      : admission_(make_admission(settings)),
        requests_(std::move(requests)),
        state_{{}, capacity, capacity, pool} {
    while (is_finite(state_.now)) {
      finish();
      state_.now = next_event(decide());
    }
  }

  Starts starts;

  int misses() const {
    int count = 0;
    for (std::size_t i = 0; i < starts.size(); ++i) count += end(i) > requests_[i].due;
    return count;
  }

 private:
  double end(std::size_t request) const { return starts[request] + requests_[request].actual; }

  void finish() {
    starts.resize(requests_.size(), -1);
    for (std::size_t i = running_.size(); i-- > 0;) {
      const Request& request = requests_[running_[i]];
      if (end(running_[i]) > state_.now.count()) continue;
      admission_->observe(request.predicted > 0 ? Seconds{request.predicted} : unstated,
                          Seconds{request.actual}, request.due > 0 && state_.now.count() > request.due);
      state_.free += request.need;
      ++state_.pool_room;
      running_.erase(running_.begin() + i);
      occupants_.erase(occupants_.begin() + i);
    }
  }

  Seconds decide() {
    std::vector<std::uint32_t> waiting;
    std::vector<Applicant> applicants;
    for (std::uint32_t i = 0; i < requests_.size(); ++i) {
      const Request& one = requests_[i];
      if (starts[i] >= 0 || one.arrival > state_.now.count()) continue;
      waiting.push_back(i);
      applicants.push_back({one.need, Seconds{one.predicted > 0 ? one.predicted : 1}, Seconds{one.due},
                            Seconds{one.arrival}, one.due > 0, one.predicted > 0, one.job < 0 ? i : one.job});
    }
    state_.running = occupants_;
    const Decision& decision = admission_->decide(state_, applicants);
    for (const std::uint32_t position : decision.starts) {
      const Applicant& applicant = applicants[position];
      EXPECT_TRUE(applicant.need.fits_in(state_.free) && state_.pool_room > 0 &&
                  starts[waiting[position]] < 0);
      state_.free -= applicant.need;
      --state_.pool_room;
      starts[waiting[position]] = state_.now.count();
      running_.push_back(waiting[position]);
      occupants_.push_back({applicant.need, state_.now + applicant.duration, applicant.known, state_.now});
    }
    const bool could_start = std::ranges::any_of(
        waiting, [&](std::uint32_t i) { return starts[i] < 0 && requests_[i].need.fits_in(state_.free); });
    EXPECT_TRUE(!could_start || state_.pool_room == 0 || is_finite(decision.review));
    EXPECT_TRUE(applicants.empty() || !running_.empty());
    EXPECT_GT(decision.review, state_.now);
    return decision.review;
  }

  Seconds next_event(Seconds review) const {
    double next = review.count();
    for (const std::size_t request : running_) next = std::min(next, end(request));
    for (const Request& request : requests_) {
      if (request.arrival > state_.now.count()) next = std::min(next, request.arrival);
    }
    return Seconds{next};
  }

  std::unique_ptr<Admission> admission_;
  std::vector<Request> requests_;
  NodeState state_;
  std::vector<std::size_t> running_;
  std::vector<Occupant> occupants_;
};

// Four CPUs end one by one. A task that needs all four comes at 0.5, ahead of many small ones.
std::vector<Request> large_among_small(double predicted) {
  std::vector<Request> requests{{cpus(4), 10, predicted, 0.5}};
  for (int i = 0; i < 40; ++i) requests.push_back({cpus(1), i < 4 ? 7.0 + i : 10.0, predicted});
  return requests;
}

std::vector<Request> random_burst(unsigned seed, int count, bool tidy) {
  std::mt19937 random(seed);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const Tokens shapes[] = {{1000, 1, 0, 0}, {500, 1, 0, 1},  {2000, 2, 1, 0},
                           {1000, 6, 0, 0}, {6000, 4, 0, 1}, {}};
  std::vector<Request> requests;
  for (int i = 0; i < count; ++i) {
    Request one{shapes[random() % 6], uniform(1, 6)};
    one.arrival = 0.7 * i;
    one.due = one.arrival + one.actual * uniform(1.2, 4);
    if (!tidy) {
      one.predicted *= random() % 3 * uniform(0.1, 2);
      one.due *= random() % 2;
      one.job = static_cast<int>(random() % 9);
    }
    requests.push_back(one);
  }
  std::ranges::sort(requests, {}, [](const Request& one) { return one.due - one.predicted; });
  return requests;
}

TEST(Edf, StartsTheEarliestDeadlineThatFits) {
  const Node node(edf, cpus(3), {{cpus(2), 1, 1, 0, 9}, {cpus(2), 1, 1, 0, 5}, {cpus(1), 1, 1, 0, 20}});
  EXPECT_EQ(node.starts[0], 1);
  EXPECT_EQ(node.starts[1], 0);
  EXPECT_LE(node.starts[2], 0.002);
}

TEST(Edf, LetsSmallTasksPassALargeOne) { EXPECT_GT(Node(edf, cpus(4), large_among_small(10)).starts[0], 90); }

TEST(Admission, KeepsThePolicysOrderWithoutDeadlines) {
  for (const auto& settings : {edf, mpc}) {
    const Node node(settings, cpus(2), {{cpus(1), 9}, {cpus(1), 5}, {cpus(1), 3}, {cpus(1), 1}});
    EXPECT_EQ(node.starts, (Starts{0, 0, 5, 8}));
  }
}

TEST(Admission, KeepsTheOrderWithinAJobThatIsLate) {
  for (const auto& settings : {edf, mpc}) {
    const Node node(settings, cpus(2),
                    {{cpus(2), 9, 9, 0, 5, 7}, {cpus(2), 1, 1, 0, 4, 7}, {cpus(2), 1, 1, 0, 1}});
    EXPECT_EQ(node.starts, (Starts{1, 10, 0}));
  }
}

TEST(Admission, ObeysThePoolLimit) {
  for (const auto& settings : {edf, mpc}) {
    EXPECT_EQ(Node(settings, cpus(8), {{cpus(1)}, {cpus(1)}, {cpus(1)}}, 2).starts, (Starts{0, 0, 1}));
  }
}

TEST(Admission, SpreadsStartsByBetaForOnlyAMoment) {
  for (AdmissionSettings settings : {edf, mpc}) {
    settings.beta = 0.5;
    EXPECT_EQ(Node(settings, cpus(4), std::vector<Request>(4, {cpus(1)})).starts,
              (Starts{0, 0, 0.001, 0.002}));
  }
}

TEST(Mpc, DoesNotDelayALargeTaskWhateverIsKnownOfDurations) {
  for (const double predicted : {10.0, 0.0})
    EXPECT_EQ(Node(mpc, cpus(4), large_among_small(predicted)).starts[0], 10);
}

TEST(Mpc, DoesNotStarveALargeTaskWhenAllOverrun) {
  EXPECT_LE(Node(mpc, cpus(4), large_among_small(0.5)).starts[0], 20);
}

TEST(Mpc, FillsAGapOnlyWithWhatEndsInTime) {
  const Node node(mpc, cpus(4), {{cpus(2), 10}, {cpus(4), 5}, {cpus(1), 11}, {cpus(1), 6}, {cpus(1), 4}});
  EXPECT_EQ(node.starts[1], 10);
  EXPECT_EQ(node.starts[2], 15);
  EXPECT_LE(node.starts[3], 0.002);
  EXPECT_LE(node.starts[4], 0.002);
}

TEST(Mpc, FillsTheGapBesideAnOldTaskOfUnknownLength) {
  const Node node(mpc, cpus(4), {{cpus(1), 1000, 0}, {cpus(4), 1, 0}, {cpus(1), 5}});
  EXPECT_EQ(node.starts[1], 1000);
  EXPECT_LT(node.starts[2], 50);
}

TEST(Mpc, KeepsTheCpusBusyWhileGpuTasksWait) {
  for (const double predicted : {10.0, 0.0}) {
    std::vector<Request> requests(50, {cpus(1, 1), 10, predicted});
    requests.resize(80, {cpus(1), 10, predicted});
    const Node node(mpc, cpus(4, 1), requests);
    EXPECT_NEAR(node.starts[49], 490, 0.1);
    EXPECT_NEAR(node.starts[79], 90, 0.1);
  }
}

TEST(Mpc, GivesUpOneJobToSaveTwo) {
  const std::vector<Request> requests{{cpus(2), 4, 4, 0, 4}, {cpus(1), 4, 4, 0, 5}, {cpus(1), 4, 4, 0, 5}};
  EXPECT_EQ(Node(edf, cpus(2), requests).misses(), 2);
  EXPECT_EQ(Node(mpc, cpus(2), requests).misses(), 1);
}

TEST(Mpc, RunsALateJobInTheEndThoughOthersKeepComing) {
  std::vector<Request> requests{{cpus(2), 1, 1, 0, 0.5}};
  for (int i = 0; i < 100; ++i) requests.push_back({cpus(2), 1, 1, 1.0 * i, i + 1.5});
  EXPECT_LT(Node(mpc, cpus(2), requests).starts[0], 20);
}

TEST(Mpc, KeepsALateJobAheadOfWorkWithNoDeadline) {
  EXPECT_EQ(Node(mpc, cpus(2), {{cpus(2), 9, 9, 0, 5}, {cpus(2), 1}}).starts, (Starts{0, 9}));
}

TEST(Mpc, KeepsTheOrderOfManyLateTasksOfOneJob) {
  std::vector<Request> requests(12, {cpus(1), 9, 9, 0, 5, 0});
  requests.insert(requests.end(), {{cpus(1), 1, 1, 0, 5, 0}, {cpus(1), 1, 1, 0, 99, 1}});
  const Node node(mpc, cpus(12), requests);
  EXPECT_LT(node.starts[11], node.starts[12]);
}

TEST(Mpc, LearnsThatTasksOverrun) {
  std::vector<Request> requests(60, {cpus(2), 2, 1});
  requests.insert(requests.end(),
                  {{cpus(1), 20, 10, 200}, {cpus(2), 2, 1, 215}, {cpus(1), 2, 1, 215}, {cpus(1), 8, 4, 215}});
  const Node node(mpc, cpus(2), requests);
  EXPECT_EQ(node.starts[61], 220);
  EXPECT_EQ(node.starts[62], 215);
}

TEST(Mpc, MissesFewerDeadlinesThanEdf) {
  int by_edf = 0;
  int by_mpc = 0;
  for (unsigned seed = 0; seed < 5; ++seed) {
    by_edf += Node(edf, {8000, 12, 2, 2}, random_burst(seed, 100, true)).misses();
    by_mpc += Node(mpc, {8000, 12, 2, 2}, random_burst(seed, 100, true)).misses();
  }
  EXPECT_LT(by_mpc, 0.8 * by_edf);
}

TEST(Admission, RunsEverythingAndNeverOverdraws) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Tokens capacity{6000, seed % 3 == 0 ? unlimited : 8, 1, 2};
    const Node node(seed % 2 == 0 ? edf : mpc, capacity, random_burst(seed, 80, false), 2 + seed % 7);
    EXPECT_GE(std::ranges::min(node.starts), 0) << "seed " << seed;
  }
}

}  // namespace
}  // namespace weft
