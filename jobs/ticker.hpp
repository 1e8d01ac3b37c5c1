// Calls a function again and again from an OS thread of its own, until it is destroyed.
#pragma once

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>

#include "jobs/seconds.hpp"

namespace weft {

class Ticker {
 public:
  // `tick` returns how long to pause before the next call. It must not throw.
  Ticker(Seconds first_pause, std::function<Seconds()> tick) {
    // The thread is born with every signal blocked, so that it never takes one meant for an event loop.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    thread_ =
        std::jthread([pause = first_pause, tick = std::move(tick)](const std::stop_token& stop) mutable {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any woken;
          while (!woken.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) pause = tick();
        });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

 private:
  std::jthread thread_;
};

}  // namespace weft
