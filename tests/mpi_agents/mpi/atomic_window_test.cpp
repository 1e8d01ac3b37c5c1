// OS threads stand in for a host's ranks here, because the thread sanitizer cannot see between processes.
#include "mpi_agents/mpi/atomic_window.hpp"

#include <gtest/gtest.h>

#include <array>
#include <latch>
#include <numeric>
#include <thread>

#include "mpi_agents/mpi/doorbell.hpp"

namespace weft {
namespace {

using Kind = WindowOp::Kind;

class Contended : public testing::Test {
 protected:
  static constexpr std::size_t rivals = 4, words = 64;

  Word apply(Kind kind, std::size_t address, Word operand = 0) {
    const WindowOp op{AgentId(0), kind, 1, address, operand};
    Word fetched = 0;
    window->apply({&op, 1}, {&fetched, 1}, nullptr);
    return fetched;
  }

  void contend(Word fill, const auto& rival) {
    window->reset(std::vector(words, fill));
    std::latch all_here(rivals);
    std::array<std::jthread, rivals> threads;
    for (std::size_t self = 0; self < rivals; ++self) {
      threads[self] = std::jthread([&, self] {
        all_here.arrive_and_wait();
        rival(self);
      });
    }
  }

  std::unique_ptr<Window> window = make_lone_window();
};

TEST_F(Contended, EachClaimHasOneWinner) {
  std::vector<int> winners(words * 64);
  contend(0, [&](std::size_t) {
    for (std::size_t bit = 0; bit < winners.size(); ++bit) {
      const Word mask = Word{1} << bit % 64;
      if ((apply(Kind::fetch_or, bit / 64, mask) & mask) == 0) ++winners[bit];
    }
  });
  EXPECT_EQ(winners, std::vector(winners.size(), 1));
}

TEST_F(Contended, WhoeverCountsTheLastParentSeesWhatAllOfThemWrote) {
  std::vector<std::array<std::size_t, rivals>> results(words);
  std::vector<std::size_t> sums(words);
  contend(0, [&](std::size_t self) {
    for (std::size_t child = 0; child < words; ++child) {
      results[child][self] = self + 1;
      if (apply(Kind::fetch_add, child, 1) + 1 == rivals)
        sums[child] += std::reduce(results[child].begin(), results[child].end());
    }
  });
  EXPECT_EQ(sums, std::vector(words, rivals * (rivals + 1) / 2));
}

// A lost ring would leave them all asleep for a day.
TEST_F(Contended, ATurnThatIsPassedOnByDoorbellIsNeverLost) {
  constexpr Word turns = 100 * rivals;
  std::array<Doorbell, rivals> bells;
  std::vector<Word> taken;
  contend(0, [&](std::size_t self) {
    for (Word turn = self; turn < turns; turn += rivals) {
      for (auto rings = bells[self].rings(); apply(Kind::read, 0) != turn; rings = bells[self].rings())
        bells[self].wait(rings, Seconds{86400});
      taken.push_back(turn);
      apply(Kind::fetch_add, 0, 1);
      bells[(self + 1) % rivals].ring();
    }
  });
  std::vector<Word> in_order(turns);
  std::iota(in_order.begin(), in_order.end(), 0);
  EXPECT_EQ(taken, in_order);
}

}  // namespace
}  // namespace weft
