#include "jobs/ledger/ledger.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "jobs/ledger/outlook.hpp"
#include "jobs/ledger/state_names.hpp"
#include "jobs/ledger/summary.hpp"
#include "jobs/ledger/task_pattern.hpp"
#include "tests/jobs/ledger/sample_records.hpp"

namespace weft {
namespace {

using namespace sample;

constexpr AgentId zero{0};
constexpr AgentId one{1};
constexpr JobId only{0};

Ledger ledger_of(const Job& job) { return Ledger(std::span(&job, 1)); }

// The first letter of each task's state.
std::string states(const Ledger& ledger) {
  std::string letters;
  for (std::uint32_t task = 0; task < ledger.jobs()[0].task_count(); ++task) {
    letters += name_of(ledger.state(ref(static_cast<int>(task))))[0];
  }
  return letters;
}

TEST(Ledger, AFailureSkipsDescendantsButNotThroughAnyEdges) {
  Ledger ledger = ledger_of(job({{"a"}, {"b", {0}}, {"c", {1}}, {"merge", {}, {1}}, {"other"}}));
  ledger.apply(zero, attempt(0, 0, 1, Outcome::failed, false));
  EXPECT_EQ(states(ledger), "ppppp");
  ledger.apply(zero, attempt(0, 1, 2, Outcome::timeout));
  EXPECT_EQ(states(ledger), "fsspp");
  EXPECT_EQ(ledger.progress()[0].tasks[0].failures, 2);
  EXPECT_EQ(ledger.progress()[0].tasks[1].state, TaskState::pending);
  EXPECT_EQ(exit_status(summarise(ledger)), 3);
  EXPECT_EQ(exit_status(summarise(ledger), 1), 1);
  ledger.apply(zero, attempt(3, 2, 3));
  ledger.apply(zero, attempt(4, 3, 4));
  EXPECT_EQ(states(ledger), "fssdd");
  EXPECT_EQ(exit_status(summarise(ledger)), 1);
}

TEST(Ledger, AStopLeavesTasksPendingAndSpendsNoRetry) {
  Ledger ledger = ledger_of(chain());
  ledger.apply(zero, attempt(0, 0, 1, Outcome::cancelled));
  EXPECT_EQ(states(ledger), "ppp");
  EXPECT_EQ(ledger.progress()[0].tasks[0].failures, 0);
}

TEST(Ledger, AWithdrawalCancelsOnlyWhatIsUnfinished) {
  Ledger ledger = ledger_of(chain({.reward = 5}));
  ledger.apply(zero, event(EventKind::withdrawal, 0, 2));
  ledger.apply(one, attempt(0, 0, 1));
  EXPECT_EQ(states(ledger), "dcc");
  const Summary summary = summarise(ledger);
  EXPECT_EQ(summary.tasks[TaskState::cancelled], 2U);
  EXPECT_EQ(summary.jobs(JobState::withdrawn), 1U);
  EXPECT_EQ(summary.reward, 0);
  EXPECT_EQ(exit_status(summary), 1);
}

TEST(Ledger, AStartImpliesTheSuccessOfNeededAncestorsAndOfJoins) {
  Ledger ledger = ledger_of(job({{"a"}, {"b", {0}}, {"x"}, {"join", {}, {2}, ""}, {"c", {1}, {3}}}));
  ledger.apply(zero, start(4, 5));
  EXPECT_EQ(states(ledger), "ddpdp");
  EXPECT_EQ(ledger.counts().total(), 4U);
  EXPECT_EQ(ledger.counts()[TaskState::done], 2U);
}

TEST(Ledger, ADeathLosesOpenAttemptsAndVoidsLaterRecords) {
  Ledger ledger = ledger_of(chain());
  ledger.apply(one, start(0, 1));
  ledger.apply(zero, event(EventKind::death, 1, 2));
  EXPECT_FALSE(ledger.apply(one, attempt(0, 1, 3)));
  EXPECT_EQ(states(ledger), "ppp");
  ASSERT_EQ(ledger.lost().size(), 1U);
  EXPECT_EQ(ledger.lost()[0].record.ending.end, Seconds(2));
  EXPECT_EQ(ledger.progress()[0].tasks[0].losses, 1);
  EXPECT_EQ(ledger.progress()[0].tasks[0].failures, 0);
  EXPECT_TRUE(ledger.running().empty());
  EXPECT_FALSE(ledger.must_restart());
}

TEST(Ledger, ATaskLostThreeTimesHasFailed) {
  Ledger ledger = ledger_of(chain());
  for (std::uint32_t rank = 1; rank <= 3; ++rank) {
    EXPECT_EQ(states(ledger), "ppp");
    ledger.apply(AgentId(rank), start(0, rank, rank));
    ledger.apply(zero, event(EventKind::death, rank, rank + 0.5));
  }
  EXPECT_EQ(states(ledger), "fss");
  ledger.apply(zero, attempt(0, 4, 5));
  EXPECT_EQ(states(ledger), "dpp");
  EXPECT_EQ(ledger.counts()[TaskState::pending], 2U);
}

TEST(Ledger, TheSummaryOfAWorkedExample) {
  Ledger ledger = ledger_of(job({{"a"}, {"b"}}, {.deadline = Seconds(4.5), .reward = 7}));
  ledger.apply(zero, AgentRecord{.capacity = {2000}});
  AttemptRecord delayed = attempt(1, 3, 5);
  delayed.begun.ready = Seconds(1);
  ledger.apply(zero, attempt(0, 1, 3));
  ledger.apply(zero, delayed);
  const Summary summary = summarise(ledger);
  EXPECT_EQ(summary.startup, Seconds(1));
  EXPECT_EQ(summary.makespan, Seconds(4));
  EXPECT_EQ(summary.utilisation, 0.5);
  EXPECT_EQ(summary.mean_wait, Seconds(1));
  EXPECT_EQ(summary.mean_response, Seconds(5));
  EXPECT_EQ(summary.mean_start_delay, Seconds(1));
  EXPECT_EQ(summary.slow_starts, 1U);
  EXPECT_EQ(summary.guarantee, 0);
  EXPECT_EQ(summary.reward, 0);
  EXPECT_EQ(exit_status(summary), 4);
}

TEST(Ledger, RecordsOfDifferentAgentsMayComeInAnyOrder) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Task> tasks(12);
    for (int task = 0; task < 12; ++task) {
      tasks[task].name = std::to_string(task);
      if (task < 3) continue;
      const auto parent = static_cast<int>(random() % task);
      (random() % 4 == 0 ? tasks[task].after_any : tasks[task].after).push_back(parent);
    }
    Ledger ordered = ledger_of(job(tasks));
    std::vector<std::pair<AgentId, Record>> records;
    for (int task = 0; task < 12; ++task) {
      if (ordered.state(ref(task)) != TaskState::pending) continue;
      records.emplace_back(
          task, attempt(task, task, task + 1, random() % 4 == 0 ? Outcome::failed : Outcome::done));
      ordered.apply(records.back().first, records.back().second);
      if (random() % 20 != 0) continue;
      records.emplace_back(zero, event(EventKind::withdrawal, 0, task + 1));
      ordered.apply(zero, records.back().second);
    }
    std::ranges::shuffle(records, random);
    Ledger shuffled(ordered.jobs());
    for (const auto& [agent, record] : records) shuffled.apply(agent, record);
    ASSERT_EQ(states(shuffled), states(ordered));
    ASSERT_EQ(shuffled.counts().by_state, ordered.counts().by_state);
  }
}

TEST(Ledger, RecordsThatNameNothingAreRefused) {
  Ledger ledger = ledger_of(chain());
  EXPECT_FALSE(ledger.apply(zero, attempt(3, 0, 1)));
  EXPECT_FALSE(ledger.apply(zero, event(EventKind::withdrawal, 1, 0)));
  EXPECT_FALSE(ledger.apply(AgentId(~0U), attempt(0, 0, 1)));
}

TEST(Outlook, TellsWhetherTheRestWillFitBeforeTheDeadline) {
  for (const auto& [deadline, risk] : {std::pair(40., Risk::low), {25., Risk::high}, {11., Risk::certain}}) {
    Ledger ledger = ledger_of(chain({.deadline = Seconds(deadline)}));
    ledger.apply(zero, AgentRecord{.capacity = {4000}});
    EXPECT_EQ(job_outlooks(ledger, Seconds(0))[only].risk, Risk::unknown);
    ledger.apply(zero, attempt(0, 0, 10));
    ledger.apply(zero, start(1, 10));
    const JobOutlook outlook = job_outlooks(ledger, Seconds(12))[only];
    EXPECT_EQ(outlook.finish, Seconds(30));
    EXPECT_EQ(outlook.risk, risk);
    EXPECT_EQ(estimate_time_left(ledger, Seconds(12)), Seconds(18));
  }
}

TEST(Outlook, ATaskThatOverrunsIsNotAboutToEnd) {
  Ledger ledger = ledger_of(chain({.deadline = Seconds(150)}));
  ledger.apply(zero, AgentRecord{.capacity = {4000}});
  ledger.apply(zero, attempt(0, 0, 1));
  ledger.apply(zero, start(1, 1));
  const JobOutlook outlook = job_outlooks(ledger, Seconds(102))[only];
  EXPECT_EQ(outlook.finish, Seconds(203));
  EXPECT_EQ(outlook.risk, Risk::high);
  EXPECT_EQ(estimate_time_left(ledger, Seconds(102)), Seconds(100));
}

TEST(TaskPattern, NamesComeBeforeWildcardsAndBracketsAreText) {
  const std::vector<Job> jobs = {job({{"m[1]"}, {"m[12]"}, {"m1"}, {"m*"}}), job({{"m1"}}, {}, "second")};
  using Found = std::vector<TaskRef>;
  EXPECT_EQ(find_tasks(jobs, "m[1]"), Found{ref(0)});
  EXPECT_EQ(find_tasks(jobs, "m[1*]"), (Found{ref(0), ref(1)}));
  EXPECT_EQ(find_tasks(jobs, "m*"), Found{ref(3)});
  EXPECT_EQ(find_tasks(jobs, "m1"), (Found{ref(2), ref(0, 1)}));
  EXPECT_EQ(find_tasks(jobs, "second/*"), Found{ref(0, 1)});
  EXPECT_EQ(task_label(jobs, ref(0, 1)), "second/m1");
}

}  // namespace
}  // namespace weft
