// Deferred actions: what a handler has chosen to do, run once it has returned or when their time comes.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "jobs/seconds.hpp"

namespace weft {

class Timer;

class Deferred {
 public:
  void soon(std::function<void()> action) { soon_.push_back(std::move(action)); }
  // Also runs what those actions defer in turn.
  void run_soon();
  void run_due(Seconds now);
  Seconds next_due() const { return timers_.empty() ? never : timers_.begin()->first; }

 private:
  friend class Timer;

  std::vector<std::function<void()>> soon_, under_way_;
  std::multimap<Seconds, Timer*> timers_;
};

// An action that can be set, moved and cleared. It must not destroy its own timer.
class Timer {
 public:
  Timer(Deferred& queue, std::function<void()> action) : queue_(queue), action_(std::move(action)) {}
  Timer(const Timer&) = delete;
  ~Timer() { clear(); }

  bool is_set() const { return is_set_; }
  // `never` clears it.
  void set(Seconds time);
  void set_by(Seconds time) {
    if (!is_set_ || time < place_->first) set(time);
  }
  void clear();

 private:
  friend class Deferred;

  Deferred& queue_;
  std::function<void()> action_;
  std::multimap<Seconds, Timer*>::iterator place_;
  bool is_set_ = false;
};

}  // namespace weft
