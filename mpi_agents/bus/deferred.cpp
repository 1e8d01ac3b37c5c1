#include "mpi_agents/bus/deferred.hpp"

namespace weft {

void Deferred::run_soon() {
  while (!soon_.empty()) {
    under_way_.swap(soon_);
    for (const auto& action : under_way_) action();
    under_way_.clear();
  }
}

void Deferred::run_due(Seconds now) {
  while (next_due() <= now) {
    Timer& timer = *timers_.begin()->second;
    timer.clear();
    timer.action_();
  }
}

void Timer::set(Seconds time) {
  clear();
  if (time == never) return;
  place_ = queue_.timers_.emplace(time, this);
  is_set_ = true;
}

void Timer::clear() {
  if (is_set_) queue_.timers_.erase(place_);
  is_set_ = false;
}

}  // namespace weft
