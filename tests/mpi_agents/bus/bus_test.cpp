#include "mpi_agents/bus/bus.hpp"

#include <gtest/gtest.h>

#include "mpi_agents/bus/deferred.hpp"

namespace weft {
namespace {

struct Bell;
struct Rang {
  From<Bell> from;
  int times;
};
struct Cracked {
  From<Bell> from;
};
struct Ring {
  int times;
};

struct Bell {
  explicit Bell(Bus& bus) {
    bus.serve<Ring>(this, [&bus](const Ring& request) {
      if (request.times > 0) bus.publish(Rang{{}, request.times});
      return request.times > 0;
    });
  }
};

static_assert(!std::is_default_constructible_v<From<Bell>> && !std::is_copy_constructible_v<Rang>,
              "only its owner can construct an event");

TEST(Bus, DeliversOnlyToSubscribersOfTheType) {
  Bus bus;
  const Bell bell(bus);
  int rings = 0, cracks = 0;
  bus.subscribe<Rang>(&rings, [&](const Rang& event) { rings += event.times; });
  bus.subscribe<Cracked>(&cracks, [&](const Cracked&) { ++cracks; });
  EXPECT_TRUE(bus.request(Ring{3}));
  bus.leave(&rings);
  EXPECT_TRUE(bus.request(Ring{3}));
  EXPECT_EQ(rings, 3);
  EXPECT_EQ(cracks, 0);
}

TEST(Bus, RefusesAtOnceWhatCannotBeMet) {
  Bus bus;
  EXPECT_FALSE(bus.request(Ring{1}));
  const Bell bell(bus);
  EXPECT_FALSE(bus.request(Ring{0}));
}

TEST(Deferred, RunsTimersInOrderAndOnlyWhenDue) {
  Deferred deferred;
  std::string order;
  Timer a(deferred, [&] { order += 'a'; }), b(deferred, [&] { order += 'b'; }),
      c(deferred, [&] { order += 'c'; });
  a.set(Seconds{3});
  b.set(Seconds{9});
  b.set_by(Seconds{2});
  b.set_by(Seconds{8});
  c.set(Seconds{1});
  c.clear();
  deferred.run_due(Seconds{2.5});
  EXPECT_EQ(order, "b");
  EXPECT_EQ(deferred.next_due(), Seconds{3});
  deferred.soon([&] { deferred.soon([&] { order += 's'; }); });
  deferred.run_soon();
  EXPECT_EQ(order, "bs");
}

}  // namespace
}  // namespace weft
