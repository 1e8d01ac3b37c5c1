// An exchange with the board, written as a coroutine. It runs at once until it has to wait for a window,
// so on shared memory it is an ordinary call.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>
#include <vector>

namespace weft {

class [[nodiscard]] Activity {
 public:
  struct promise_type {
    std::coroutine_handle<> waiter = std::noop_coroutine();
    std::exception_ptr failure;
    bool is_alone = false;

    struct ResumeWaiter : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().waiter;
      }
    };

    Activity get_return_object() {
      return Activity(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    std::suspend_never initial_suspend() noexcept { return {}; }
    ResumeWaiter final_suspend() noexcept { return {}; }
    void return_void() {}
    // If an exception left the first call of a coroutine, GCC would free its frame twice.
    void unhandled_exception() {
      if (is_alone) throw;
      failure = std::current_exception();
    }
  };

  Activity() = default;
  Activity(Activity&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Activity& operator=(Activity&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Activity() {
    if (handle_) handle_.destroy();
  }

  bool done() const { return !handle_ || handle_.done(); }

  // Nobody will await it. Throws what it has thrown; what it throws later goes to whoever resumes it.
  void let_run() {
    await_resume();
    if (handle_) handle_.promise().is_alone = true;
  }

  bool await_ready() const { return done(); }
  void await_suspend(std::coroutine_handle<> waiter) { handle_.promise().waiter = waiter; }
  void await_resume() const {
    if (handle_ && handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
  }

 private:
  explicit Activity(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

// Keeps the activities that nobody waits for until they are done.
class Background {
 public:
  void add(Activity activity) {
    activity.let_run();
    if (activity.done()) return;
    if (running_.size() == running_.capacity()) {
      std::erase_if(running_, [](const Activity& one) { return one.done(); });
      running_.reserve(2 * running_.size());
    }
    running_.push_back(std::move(activity));
  }

 private:
  std::vector<Activity> running_;
};

}  // namespace weft
