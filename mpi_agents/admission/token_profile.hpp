// The tokens that a node expects to have free, as a step function of the time from now.
#pragma once

#include <vector>

#include "jobs/seconds.hpp"
#include "jobs/tokens.hpp"

namespace weft {

inline constexpr std::int64_t Tokens::* token_kinds[] = {&Tokens::millicpus, &Tokens::memory_bytes,
                                                         &Tokens::gpus, &Tokens::io};

class TokenProfile {
 public:
  void reset(const Tokens& free) { levels_.assign(1, {Seconds{0}, free}); }
  // Tokens come back at `time`, which is later than any given before.
  void release(Seconds time, const Tokens& held) { levels_.push_back({time, levels_.back().free + held}); }

  bool fits_now(const Tokens& need, Seconds duration) const {
    return first_lack(0, need, duration) == size();
  }
  // Takes the tokens at the earliest time when they are free for the whole duration, and returns that time.
  Seconds place(const Tokens& need, Seconds duration);

  const Tokens& free_at(Seconds time) const;
  Seconds last_change() const { return levels_.back().from; }
  std::size_t size() const { return levels_.size(); }

 private:
  struct Level {
    Seconds from;
    Tokens free;
  };

  // The first level that lacks the tokens for a task that starts with level `first`, or size().
  std::size_t first_lack(std::size_t first, const Tokens& need, Seconds duration) const;

  std::vector<Level> levels_;
};

}  // namespace weft
