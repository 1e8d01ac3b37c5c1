#include "mpi_agents/admission/token_profile.hpp"

#include <algorithm>

namespace weft {

std::size_t TokenProfile::first_lack(std::size_t first, const Tokens& need, Seconds duration) const {
  const Seconds end = levels_[first].from + duration;
  std::size_t level = first;
  do {
    if (!need.fits_in(levels_[level].free)) return level;
  } while (++level < size() && levels_[level].from < end);
  return size();
}

Seconds TokenProfile::place(const Tokens& need, Seconds duration) {
  std::size_t first = 0;
  for (std::size_t lack = 0; (lack = first_lack(first, need, duration)) < size(); first = lack + 1) {
    if (lack + 1 == size()) return last_change() + duration;  // It needs tokens that no release accounts for.
  }
  const Seconds start = levels_[first].from;
  const Seconds end = start + duration;
  std::size_t level = first;
  do {
    levels_[level].free -= need;
  } while (++level < size() && levels_[level].from < end);
  if (level == size() || levels_[level].from > end) {
    levels_.insert(levels_.begin() + level, {end, levels_[level - 1].free + need});
  }
  return start;
}

const Tokens& TokenProfile::free_at(Seconds time) const {
  return std::ranges::upper_bound(levels_, time, {}, &Level::from)[-1].free;
}

}  // namespace weft
