// What `reserve` keeps on the board, and its search for the threads that an agent could claim.
#pragma once

#include <algorithm>
#include <list>
#include <optional>

#include "jobs/threads/longest_thread.hpp"
#include "mpi_agents/board/access.hpp"

namespace weft {

// A job's word is a sum of these.
inline constexpr std::int64_t job_posted = 1;
inline constexpr std::int64_t task_claimed = 2;

// A task's word is a sum too. The claimer adds who it is and the latest start, which is the due time of the
// unclaimed tasks that feed this one. Whoever releases or resolves the task adds the news, so of those two
// agents exactly one sees the other.
struct Reservation {
  enum News : Word { none = 0, ready = 1, resolved = 2 };
  static constexpr double ticks_per_second = 1e4;
  static constexpr double max_ticks = 1e12;
  static constexpr int time_shift = 23;

  Word word = 0;

  static Reservation by(AgentId agent, Seconds latest_start) {
    const double ticks = std::clamp(latest_start.count() * ticks_per_second, -max_ticks, max_ticks);
    return {static_cast<Word>(std::llround(ticks)) << time_shift | (Word{agent} + 1) << 2};
  }
  Word news() const { return word & (ready | resolved); }
  std::optional<AgentId> owner() const {
    const Word number = (word & ((Word{1} << time_shift) - 1)) >> 2;
    return number == 0 ? std::nullopt : std::optional(AgentId(number - 1));
  }
  Seconds latest_start() const {
    return Seconds{(static_cast<std::int64_t>(word) >> time_shift) / ticks_per_second};
  }
};

inline Address reservation_address(const Plan& plan, TaskRef ref) {
  return plan.task(ref).words + task_word::policy;
}

// Makes the slot large enough for the need.
void widen(Tokens& slot, const Tokens& need);

struct OpenThread {
  TaskThread tasks;
  Seconds due{0};
  Seconds length{0};  // On this agent, with one transfer.
  Tokens slot;        // Enough for each of its tasks.

  Seconds latest_start() const { return due - length; }
};

struct ThreadSurvey {
  // Disjoint, the longest first. Of a small job only one, so that every claim follows a fresh reading.
  std::list<OpenThread> threads;
  std::optional<OpenThread> too_late;  // The longest of all, if its latest start has passed.
  bool lacked_room = false;            // Some task was left out only because of the agent's tokens.
  bool is_exhausted = false;           // No task is left that the agent could ever claim.

  // The longest thread that fits, of the first `depth`.
  std::optional<OpenThread> take_thread(const Tokens& room, std::size_t depth);
};

// Reads the job's reservations, and searches the unclaimed tasks of the agent's region that it can run
// within `room` for threads that end at a task with a due time. Late threads are set aside if `in_time_only`.
// The threads of a large job are to last for many claims, so they are only within the agent's capacity.
Activity survey_threads(Access& access, JobId job, Tokens room, bool in_time_only, ThreadSurvey& survey);

}  // namespace weft
