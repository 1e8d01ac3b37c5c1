// Small jobs, and records about them, for the tests of the ledger and the journal.
#pragma once

#include <string>
#include <vector>

#include "jobs/job_builder.hpp"
#include "jobs/records.hpp"

namespace weft::sample {

struct Task {
  std::string name;
  std::vector<int> after;
  std::vector<int> after_any;
  std::string command = "true";  // Empty for a join.
  std::string input;
};

inline Job job(const std::vector<Task>& tasks, const JobTerms& terms = {}, const std::string& name = "job") {
  JobBuilder builder(name, name + ".yaml");
  for (const Task& task : tasks) {
    Traits traits{.kind = CommandKind::script, .cwd = builder.intern("/")};
    if (task.command.empty()) traits = {.tokens = {}, .kind = CommandKind::join};
    if (!task.input.empty()) traits.inputs = builder.intern_words(std::span(&task.input, 1));
    const Step step{.name = builder.store(task.name),
                    .command = builder.intern(task.command),
                    .traits = builder.add_traits(traits)};
    builder.add_task({builder.add_step(step)});
  }
  for (std::size_t child = 0; child < tasks.size(); ++child) {
    for (const int parent : tasks[child].after) builder.add_edge(TaskId(parent), TaskId(child));
    for (const int parent : tasks[child].after_any)
      builder.add_edge(TaskId(parent), TaskId(child), {.any = 1});
  }
  return std::move(builder).finish(terms);
}

inline Job chain(const JobTerms& terms = {}) { return job({{"a"}, {"b", {0}}, {"c", {1}}}, terms); }

inline TaskRef ref(int task, int job = 0) { return {JobId(job), TaskId(task)}; }

inline StartRecord start(int task, double time, std::uint32_t attempt = 1) {
  return {ref(task), attempt, 0, Seconds(time), Seconds(time), unstated, {millicpus_per_cpu}};
}

inline AttemptRecord attempt(int task, double from, double to, Outcome outcome = Outcome::done,
                             bool last = true) {
  return {start(task, from), {.outcome = outcome, .end = Seconds(to)}, last};
}

inline EventRecord event(EventKind kind, std::uint32_t subject, double time) {
  return {Seconds(time), kind, subject, "for a reason"};
}

}  // namespace weft::sample
