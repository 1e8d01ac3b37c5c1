// A row of a region's board with one word per agent, which only that agent changes.
#pragma once

#include "mpi_agents/board/access.hpp"

namespace weft {

class SeatWords {
 public:
  enum class Row : std::uint8_t { free_at, saving_for };
  static constexpr std::uint32_t row_count = 2;

  SeatWords(Access& access, Row row)
      : access_(access),
        seat_count_(access.plan.regions[access.seat().region].seat_count),
        first_(access.plan.regions[access.seat().region].policy_words +
               static_cast<std::uint32_t>(row) * seat_count_) {}

  Word own() const { return own_; }
  void post(Word word) {
    if (word != own_) access_.detach(add(word - std::exchange(own_, word)));
  }
  // Fills `words`, by seat.
  Activity read(std::vector<Word>& words) {
    Batch batch(access_);
    batch.read(access_.seat().region, first_, seat_count_);
    co_await batch.apply();
    words.resize(seat_count_);
    for (std::size_t seat = 0; seat < words.size(); ++seat) words[seat] = batch[seat];
  }

 private:
  Activity add(Word change) {
    Batch batch(access_);
    batch.add(access_.seat().region, first_ + access_.seat().number, static_cast<std::int64_t>(change));
    co_await batch.apply();
  }

  Access& access_;
  std::uint32_t seat_count_;
  Address first_;
  Word own_ = 0;
};

}  // namespace weft
