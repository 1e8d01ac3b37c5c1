#include "src/run/errands.hpp"

#include <algorithm>

namespace weft {
namespace {

constexpr Seconds pause_after_error{0.25};
constexpr int tries_per_round = 20;
constexpr Seconds longest_pause{3600};

}  // namespace

Errands::Errands(Round round, Seconds first_pause, OnError on_error)
    : round_(std::move(round)),
      on_error_(std::move(on_error)),
      thread_([this, first_pause] { work(first_pause); }) {}

Errands::~Errands() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Errands::add(Errand errand) {
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(errand));
  }
  changed_.notify_one();
}

void Errands::work(Seconds pause) {
  for (int failed_rounds = 0;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::min(pause, longest_pause), [&] { return closing_ || !waiting_.empty(); });
    if (closing_) return;
    Errand errand;
    if (!waiting_.empty()) {
      errand = std::move(waiting_.front());
      waiting_.pop_front();
    }
    const bool more = !waiting_.empty();
    lock.unlock();
    try {
      if (errand) errand();
      errand = nullptr;
      if (!more) pause = round_();
      failed_rounds = 0;
    } catch (const std::exception& error) {
      if (errand || ++failed_rounds >= tries_per_round) on_error_(error.what());
      pause = pause_after_error;
    }
  }
}

}  // namespace weft
