#include "mpi_agents/mpi/doorbell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace weft {

void Doorbell::ring() {
  ++rings_;
  if (asleep_) syscall(SYS_futex, &rings_, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void Doorbell::wait(std::uint32_t seen, Seconds at_most) {
  if (at_most <= Seconds{0} || rings_ != seen) return;
  const auto nanoseconds = std::chrono::ceil<std::chrono::nanoseconds>(at_most).count();
  const timespec timeout{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  asleep_ = true;
  syscall(SYS_futex, &rings_, FUTEX_WAIT, seen, &timeout, nullptr, 0);
  asleep_ = false;
}

}  // namespace weft
