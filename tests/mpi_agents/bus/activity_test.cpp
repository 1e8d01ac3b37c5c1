#include "mpi_agents/bus/activity.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>

namespace weft {
namespace {

// Stands for a window, which answers at once unless it is given somewhere to keep the waiter.
struct Answer {
  std::coroutine_handle<>* waiter;
  bool await_ready() const { return waiter == nullptr; }
  void await_suspend(std::coroutine_handle<> handle) const { *waiter = handle; }
  void await_resume() const {}
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): the frame's copy shows how long it lives.
Activity fail(Answer answer, std::shared_ptr<int> held) {
  co_await answer;
  throw std::runtime_error(std::to_string(*held));
}

Activity await_failure(Answer answer, const std::shared_ptr<int>& held) {
  co_await fail(answer, held);
  ADD_FAILURE() << "it went on";
}

TEST(Activity, AFailureBeforeAnyWaitReachesTheCallerAndFreesEachFrameOnce) {
  const auto held = std::make_shared<int>();
  EXPECT_THROW(Background().add(await_failure({nullptr}, held)), std::runtime_error);
  EXPECT_EQ(held.use_count(), 1);
}

TEST(Activity, ALaterFailureReachesWhoeverResumedIt) {
  const auto held = std::make_shared<int>();
  {
    std::coroutine_handle<> waiter;
    Background background;
    background.add(await_failure({&waiter}, held));
    EXPECT_THROW(waiter.resume(), std::runtime_error);
  }
  EXPECT_EQ(held.use_count(), 1);
}

}  // namespace
}  // namespace weft
