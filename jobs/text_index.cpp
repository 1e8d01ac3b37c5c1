#include "jobs/text_index.hpp"

#include <xxhash.h>
#include <algorithm>
#include <utility>

namespace weft {

std::uint64_t hash_text(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

void TextIndex::grow() {
  const auto old = std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(16, slots_.size() * 2)));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.number == vacant) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].number != vacant) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace weft
