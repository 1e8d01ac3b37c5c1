// What a rank's event loop sleeps on. In shared memory, the other ranks of its host can ring it too.
#pragma once

#include <atomic>
#include <cstdint>

#include "jobs/seconds.hpp"

namespace weft {

// Seconds on this host's monotonic clock.
inline Seconds host_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

class Doorbell {
 public:
  // Read this before looking for work, and hand it to `wait`, so that no ring in between is lost.
  std::uint32_t rings() const { return rings_.load(); }
  // Makes a system call only if the owner is asleep.
  void ring();
  // Returns at the first ring after `seen`, on a signal, or when the time is up.
  void wait(std::uint32_t seen, Seconds at_most);

  std::atomic<std::uint64_t> letters{0};  // Sent to the owner by ranks of its host.
  std::atomic<std::uint64_t> pulse{0};    // Turns of the owner's loop.

 private:
  std::atomic<std::uint32_t> rings_{0};
  std::atomic<bool> asleep_{false};
};

}  // namespace weft
