#include "mpi_agents/policy/reservations.hpp"

namespace weft {
namespace {

// Above this, one reading of a job serves many claims; else claiming all of it would take quadratic time.
constexpr std::uint32_t large_job = 512;

bool is_open(const PlannedTask& task) { return task.standing == Fate::open && !task.running; }

Activity read_reservations(Access& access, JobId job, std::vector<Reservation>& reservations) {
  const Plan& plan = access.plan;
  std::vector<TaskId> asked;
  for (TaskId task; task < reservations.size(); asked.clear()) {
    Batch batch(access);
    for (; task < reservations.size() && batch.size() < Batch::full; ++task.value) {
      if (!is_open(plan.task({job, task}))) continue;
      batch.read(plan.home({job, task}), reservation_address(plan, {job, task}));
      asked.push_back(task);
    }
    co_await batch.apply();
    for (std::size_t nth = 0; nth < asked.size(); ++nth) reservations[asked[nth]] = {batch[nth]};
  }
}

// The earliest latest start of the claimed tasks that it feeds; the deadline for a final task; else `never`.
Seconds due_time(const Plan& plan, TaskRef ref, std::span<const Reservation> reservations) {
  Seconds due = plan.task(ref).sink ? plan.jobs[ref.job].due : never;
  for (const TaskId child : plan.graph(ref.job).children(ref.task)) {
    if (reservations[child].owner()) due = std::min(due, reservations[child].latest_start());
  }
  return due;
}

void pick_threads(const Access& access, const Job& job, const ThreadQuery& query,
                  std::span<const Seconds> dues, bool in_time_only, ThreadSurvey& survey) {
  const std::vector<Seconds> lengths = thread_lengths(job, query);
  std::vector<TaskId> heads;
  for (const TaskId task : job.topological_order()) {
    if (is_finite(lengths[task])) heads.push_back(task);
  }
  std::ranges::stable_sort(heads, std::greater{}, [&](TaskId task) { return lengths[task]; });
  std::vector<bool> used(job.task_count());
  std::int64_t steps_left = 4 * std::int64_t{job.task_count()} + large_job * large_job / 4;
  for (const TaskId head : heads) {
    if (used[head]) continue;
    OpenThread thread{thread_from(job, query, lengths, head)};
    thread.due = dues[thread.tasks.back()];
    thread.length = lengths[head] + access.plan.cluster().transfer;
    steps_left -= std::ssize(thread.tasks);
    const bool is_late = thread.latest_start() < access.context.now;
    if (is_late && head == heads.front()) survey.too_late = thread;
    if (!(is_late && in_time_only) &&
        std::ranges::none_of(thread.tasks, [&](TaskId task) { return used[task]; })) {
      for (const TaskId task : thread.tasks) used[task] = true;
      survey.threads.push_back(std::move(thread));
      if (job.task_count() <= large_job) return;
    }
    if (steps_left < 0) return;
  }
}

}  // namespace

Activity survey_threads(Access& access, JobId job, Tokens room, bool in_time_only, ThreadSurvey& survey) {
  const Plan& plan = access.plan;
  const AgentId self = access.context.self;
  const std::uint32_t count = plan.graph(job).task_count();
  std::vector<Reservation> reservations(count);
  co_await read_reservations(access, job, reservations);

  survey = {};
  std::vector<Seconds> durations(count, unstated), dues(count, never);
  std::vector<std::uint8_t> may_end(count);
  for (TaskId task; task < count; ++task.value) {
    const TaskRef ref{job, task};
    const Reservation reservation = reservations[task];
    if (!is_open(plan.task(ref)) || reservation.owner() || (reservation.news() & Reservation::resolved) != 0)
      continue;
    if (plan.home(ref) != access.seat().region || !plan.can_run(plan.class_of(ref), self)) continue;
    if (!plan.need(ref, self).fits_in(room)) {
      survey.lacked_room = true;
      continue;
    }
    durations[task] = plan.duration(ref, self);
    dues[task] = due_time(plan, ref, reservations);
    may_end[task] = is_finite(dues[task]) ? 1 : 0;
  }
  pick_threads(access, plan.graph(job), {.durations = durations, .may_end = may_end}, dues, in_time_only,
               survey);
}

}  // namespace weft
