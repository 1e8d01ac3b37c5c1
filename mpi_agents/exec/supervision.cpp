#include "mpi_agents/exec/supervision.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <exception>

#include "mpi_agents/exec/process_tree.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

constexpr Seconds publish_delay = 150ms;  // Short tasks never need a live file.
constexpr Seconds leftover_poll = 2ms;
// `tool > >(gzip > file)` is still writing when its shell ends, so leftovers that work get a moment.
constexpr Seconds leftover_rest = 50ms;
constexpr Seconds leftover_work = 2s;
constexpr Seconds leftover_grace = 500ms;
constexpr Seconds unkillable_after = 10s;
constexpr int most_final_reads = 64;

Seconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

bool is_working(pid_t process) {
  const char state = process_status(process).state;
  return state == 'R' || state == 'D';
}

class Supervision : Supervisor {
 public:
  Supervision(const Supervisor& supervisor, Child child) : Supervisor(supervisor), child_(std::move(child)) {}

  ProcessEnd run(Seconds time_limit) {
    await_exit(now() + time_limit);
    if (!orphanage.is_empty()) clear_leftovers();
    wait4(child_.pid, &end_.wait_status, 0, &end_.usage);
    if (is_finite(kill_at_)) orphanage.release(child_.pid);
    if (error_) std::rethrow_exception(error_);
    return end_;
  }

 private:
  void await_exit(Seconds limit_at) {
    for (Seconds until = limit_at; !wait(child_.ended.get(), until);) {
      if (now() >= limit_at && stop.reason() == StopReason::none) stop.raise(StopReason::time_limit);
      if (stop.reason() == StopReason::none) continue;
      end_.stopped_for = stop.reason();
      if (!is_finite(kill_at_) || is_kill_due()) signal(process_tree(child_.pid), grace);
      until = std::max<Seconds>(kill_at_, now() + 50ms);
    }
  }

  void clear_leftovers() {
    const Seconds exited = now();
    Seconds worked = exited;
    for (auto alive = orphanage.leftovers(child_.pid); !alive.empty() && now() < kill_at_ + unkillable_after;
         alive = orphanage.leftovers(child_.pid)) {
      if (is_finite(kill_at_)) {
        if (is_kill_due()) signal(alive, 0s);
      } else if (now() > exited + leftover_work || now() > worked + leftover_rest) {
        end_.leftovers_ended = alive.size();
        signal(alive, leftover_grace);
      } else if (std::ranges::any_of(alive, is_working)) {
        worked = now();
      }
      wait(-1, now() + std::max(leftover_poll, std::min<Seconds>((now() - exited) / 10, 20ms)));
    }
    collect(out, most_final_reads);
    collect(err, most_final_reads);
  }

  bool is_kill_due() const { return now() >= kill_at_ || stop.reason() >= StopReason::evict; }

  // TERM the first time, unless there is to be no grace; KILL from then on.
  void signal(std::vector<pid_t> processes, Seconds time_to_kill) {
    const bool kills = is_kill_due();
    if (!is_finite(kill_at_)) {
      orphanage.adopt_groups(child_.pid, processes);
      kill_at_ = now() + (kills ? 0s : time_to_kill);
    }
    // The group as a whole, which takes in those born since the listing; and no process twice.
    std::erase_if(processes, [&](pid_t process) { return getpgid(process) == child_.pid; });
    processes.push_back(-child_.pid);
    signal_all(processes, kills ? SIGKILL : SIGTERM);
    if (!kills) signal_all(processes, SIGCONT);
  }

  // Sleeps until something happens, and collects output. True if the process has ended.
  bool wait(int process, Seconds until) {
    // The process comes first, so that once it is seen to have ended, all that it wrote is seen too.
    std::array<pollfd, 4> watched{{{process, POLLIN, 0},
                                   {out.reading_end(), POLLIN, 0},
                                   {err.reading_end(), POLLIN, 0},
                                   {stop.bell(), POLLIN, 0}}};
    until = std::min(until, publish_at_);
    const double milliseconds = is_finite(until) ? std::clamp((until - now()) / 1ms + 1, 0.0, 1e9) : -1;
    poll(watched.data(), watched.size(), static_cast<int>(milliseconds));
    const bool ended = watched[0].revents != 0;
    if (watched[1].revents != 0) collect(out, ended ? most_final_reads : 1);
    if (watched[2].revents != 0) collect(err, ended ? most_final_reads : 1);
    if (watched[3].revents != 0) stop.hush();
    if (!ended) publish_when_due();
    return ended;
  }

  void collect(Capture& capture, int most_reads) {
    for (bool more = true; more && most_reads-- > 0;) abandon_on_error([&] { more = capture.pump(); });
  }

  void publish_when_due() {
    if (now() >= publish_at_) {
      publish_at_ = never;
      abandon_on_error([&] { out.publish(), err.publish(); });
    } else if (!is_finite(publish_at_) && (out.has_unpublished() || err.has_unpublished())) {
      publish_at_ = now() + publish_delay;
    }
  }

  template <class Action>
  void abandon_on_error(Action action) {
    try {
      action();
    } catch (const std::system_error&) {
      if (!error_) error_ = std::current_exception();
      stop.raise(StopReason::abandon);
    }
  }

  Child child_;
  ProcessEnd end_;
  Seconds kill_at_ = never;  // Finite once a signal was sent.
  Seconds publish_at_ = never;
  std::exception_ptr error_;
};

}  // namespace

ProcessEnd supervise(const Supervisor& supervisor, Child child, Seconds time_limit) {
  return Supervision(supervisor, std::move(child)).run(time_limit);
}

}  // namespace weft
