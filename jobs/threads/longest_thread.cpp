#include "jobs/threads/longest_thread.hpp"

#include <algorithm>
#include <optional>

namespace weft {
namespace {

// Below this, waking the other OpenMP threads and letting them spin costs more than they save.
constexpr std::size_t parallel_level_size = 32'768;

struct Continuation {
  Seconds length;
  std::optional<TaskId> next;
};

Continuation best_continuation(const Job& job, const ThreadQuery& query, std::span<const Seconds> lengths,
                               TaskId task) {
  const bool may_end = query.may_end.empty() || query.may_end[task] != 0;
  Continuation best{-never, std::nullopt};
  const auto children = job.children(task);
  for (std::size_t nth = 0; nth < children.size(); ++nth) {
    Seconds length = lengths[children[nth]];
    if (is_stated(query.transfer)) {
      const Seconds own = job.child_edge(task, nth).transfer;
      length += is_stated(own) ? own * query.stated_transfer_scale : query.transfer;
    }
    if (length > best.length) best = {length, children[nth]};
  }
  if (!best.next && may_end) best.length = Seconds{0};
  return best;
}

}  // namespace

std::vector<Seconds> thread_lengths(const Job& job, const ThreadQuery& query) {
  std::vector<Seconds> lengths(job.task_count(), -never);
  const auto measure = [&](TaskId task) {
    if (is_stated(query.durations[task])) {
      lengths[task] = query.durations[task] + best_continuation(job, query, lengths, task).length;
    }
  };
  for (std::size_t depth = job.level_count(); depth-- > 0;) {
    const auto level = job.level(depth);
    if (level.size() < parallel_level_size) {
      std::ranges::for_each(level, measure);
      continue;
    }
#pragma omp parallel for schedule(static)
    for (std::size_t nth = 0; nth < level.size(); ++nth) measure(level[nth]);
  }
  return lengths;
}

TaskThread thread_from(const Job& job, const ThreadQuery& query, std::span<const Seconds> lengths,
                       TaskId head) {
  TaskThread thread{head};
  while (const auto next = best_continuation(job, query, lengths, thread.back()).next)
    thread.push_back(*next);
  return thread;
}

Seconds critical_path(const Job& job) {
  std::vector<Seconds> durations(job.task_count());
  for (std::uint32_t task = 0; task < durations.size(); ++task) {
    const Seconds work = job.step(TaskId(task)).work;
    durations[task] = is_stated(work) ? work : Seconds{0};
  }
  const auto lengths = thread_lengths(job, {.durations = durations});
  return lengths.empty() ? Seconds{0} : std::ranges::max(lengths);
}

}  // namespace weft
