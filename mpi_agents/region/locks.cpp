#include "mpi_agents/region/locks.hpp"

#include <algorithm>
#include <utility>

namespace weft {

LockVerdict Lock::acquire(Locker locker, LockMode mode) {
  auto verdict = LockVerdict::granted;
  // Waiters count too, or a stream of readers could starve a writer.
  for (const auto* others : {&holders_, &waiters_}) {
    for (const Request& other : *others) {
      if (mode == LockMode::read && other.mode == LockMode::read) continue;
      if (other.locker < locker) return LockVerdict::aborted;
      verdict = LockVerdict::waiting;
    }
  }
  (verdict == LockVerdict::granted ? holders_ : waiters_).push_back({locker, mode});
  return verdict;
}

std::vector<Lock::Answer> Lock::release(Locker locker) {
  std::erase_if(holders_, [&](const Request& holder) { return holder.locker == locker; });
  std::vector<Answer> answers;
  for (const Request& waiter : std::exchange(waiters_, {})) {
    const LockVerdict verdict = acquire(waiter.locker, waiter.mode);
    if (verdict != LockVerdict::waiting) answers.push_back({waiter.locker, verdict});
  }
  return answers;
}

}  // namespace weft
