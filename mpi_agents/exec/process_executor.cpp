#include "mpi_agents/exec/process_executor.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "jobs/quiet_thread.hpp"
#include "mpi_agents/exec/attempt_runner.hpp"
#include "mpi_agents/exec/cgroup.hpp"

namespace weft {
namespace {

std::int64_t soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, unlimited));
}

std::size_t find_pool_limit(const Workshop& shop) {
  // MPI opens a socket to each peer only when it first needs one.
  const std::int64_t descriptors = soft_limit(RLIMIT_NOFILE);
  const std::int64_t for_tasks =
      descriptors - shop.no_input.get() - std::clamp<std::int64_t>(descriptors / 8, 16, 1024);
  // Each attempt takes an OS thread, and often a shell and its command.
  const std::int64_t processes = std::min(soft_limit(RLIMIT_NPROC), Cgroups().process_room());
  return std::max<std::int64_t>(
      std::min(for_tasks / AttemptRunner::most_descriptors, processes / 4 / shop.settings.place.count), 1);
}

class ProcessExecutor final : public Executor {
 public:
  ProcessExecutor(ExecutorSettings settings, ExecutorCallbacks callbacks)
      : shop_(std::move(settings), std::move(callbacks)), pool_limit_(find_pool_limit(shop_)) {}

  ~ProcessExecutor() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
      for (auto& worker : workers_) {
        worker.stop.raise(StopReason::abandon);
        worker.wake.notify_one();
      }
    }
    for (auto& worker : workers_) worker.os_thread = {};  // Joins.
  }

  void start(Assignment assignment) override {
    std::unique_lock lock(mutex_);
    if (closing_) return;
    Worker& worker = take_worker();
    if (by_slot_.size() <= assignment.slot) by_slot_.resize(assignment.slot + 1);
    by_slot_[assignment.slot] = &worker;
    worker.stop.reset();
    worker.next = std::move(assignment);
    lock.unlock();
    if (&worker != this_worker) worker.wake.notify_one();
  }

  void cancel(std::uint32_t slot) override {
    const std::lock_guard lock(mutex_);
    if (slot < by_slot_.size() && by_slot_[slot] != nullptr) by_slot_[slot]->stop.raise(StopReason::cancel);
  }

  std::size_t pool_limit() const override { return pool_limit_; }
  bool under_pressure() const override { return shop_.memory.under_pressure(); }

 private:
  struct Worker {
    explicit Worker(Workshop& shop) : runner(shop, stop) {}

    StopRequest stop;
    AttemptRunner runner;
    std::optional<Assignment> next;
    std::condition_variable wake;
    std::jthread os_thread;
  };

  // The caller's own OS thread needs no wake-up. Another that is still reporting will want a task of its
  // own, so it is taken only when there is no room for more.
  Worker& take_worker() {
    const auto take = [](std::vector<Worker*>& list, auto position) -> Worker& {
      Worker& worker = **position;
      list.erase(position);
      return worker;
    };
    if (const auto own = std::ranges::find(reporting_, this_worker); own != reporting_.end())
      return take(reporting_, own);
    if (!idle_.empty()) return take(idle_, idle_.end() - 1);
    if (!reporting_.empty() && workers_.size() >= pool_limit_) return take(reporting_, reporting_.begin());
    Worker& worker = workers_.emplace_back(shop_);
    worker.os_thread = start_quiet_thread([this, &worker] { work(worker); });
    return worker;
  }

  void work(Worker& worker) {
    this_worker = &worker;
    CpuMask(shop_.settings.allotment.cpus).bind();
    std::unique_lock lock(mutex_);
    while (true) {
      worker.wake.wait(lock, [&] { return worker.next || closing_; });
      if (closing_) return;
      const Assignment assignment = *std::exchange(worker.next, std::nullopt);
      lock.unlock();
      const Ending ending = worker.runner.run(assignment);
      lock.lock();
      if (closing_) return;
      by_slot_[assignment.slot] = nullptr;
      reporting_.push_back(&worker);
      lock.unlock();
      shop_.callbacks.on_ended(assignment.slot, ending);
      lock.lock();
      if (std::erase(reporting_, &worker) > 0) idle_.push_back(&worker);
    }
  }

  static inline thread_local Worker* this_worker = nullptr;

  Workshop shop_;
  std::size_t pool_limit_;
  std::mutex mutex_;
  std::deque<Worker> workers_;
  std::vector<Worker*> idle_, reporting_, by_slot_;
  bool closing_ = false;
};

}  // namespace

std::unique_ptr<Executor> make_process_executor(ExecutorSettings settings, ExecutorCallbacks callbacks) {
  return std::make_unique<ProcessExecutor>(std::move(settings), std::move(callbacks));
}

}  // namespace weft
