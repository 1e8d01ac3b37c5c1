// A read and write lock that a controller keeps, with deadlock prevented by age: an older operation may wait
// for younger ones, and a younger one aborts. It keeps its age when it retries, so none starves. Locks last
// one epoch at most, so a dead holder blocks nobody.
#pragma once

#include <cstdint>
#include <vector>

namespace weft {

enum class LockMode : std::uint8_t { read, write };
enum class LockVerdict : std::uint8_t { granted, waiting, aborted };

struct Locker {
  std::uint64_t began = 0;  // Less is older.
  std::uint32_t agent = 0;  // Breaks ties.

  auto operator<=>(const Locker&) const = default;
};

class Lock {
 public:
  struct Answer {
    Locker locker;
    LockVerdict verdict;
  };

  LockVerdict acquire(Locker locker, LockMode mode);
  // Returns the waiters whose wait is over.
  std::vector<Answer> release(Locker locker);

 private:
  struct Request {
    Locker locker;
    LockMode mode;
  };

  std::vector<Request> holders_, waiters_;
};

}  // namespace weft
