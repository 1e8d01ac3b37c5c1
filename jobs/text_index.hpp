// A flat hash index over strings that are stored elsewhere: eight bytes a slot, and no allocation per entry.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace weft {

std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0);

// Maps a string to a number. `text_of(number)` gives back the string of an entry.
class TextIndex {
 public:
  struct Key {
    std::string_view text;
    std::uint32_t hash = 0;

    Key() = default;
    Key(std::string_view text) : text(text), hash(static_cast<std::uint32_t>(hash_text(text))) {}
  };

  template <class TextOf>
  std::optional<std::uint32_t> find(const Key& key, const TextOf& text_of) const {
    if (slots_.empty()) return std::nullopt;
    const Slot& slot = slots_[probe(key, text_of)];
    return slot.number == vacant ? std::nullopt : std::optional(slot.number);
  }

  // The number that the text already has; or else nothing, and from now on it has `number`.
  template <class TextOf>
  std::optional<std::uint32_t> find_or_add(const Key& key, std::uint32_t number, const TextOf& text_of) {
    if (size_ * 2 >= slots_.size()) grow();
    Slot& slot = slots_[probe(key, text_of)];
    if (slot.number != vacant) return slot.number;
    slot = {key.hash, number};
    ++size_;
    return std::nullopt;
  }

  // Starts the load that a later look-up would wait for.
  void prefetch(const Key& key) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[key.hash & (slots_.size() - 1)]);
  }

  // Likewise for the text that a look-up would compare with.
  template <class TextOf>
  void prefetch_text(const Key& key, const TextOf& text_of) const {
    if (slots_.empty()) return;
    const Slot& slot = slots_[key.hash & (slots_.size() - 1)];
    if (slot.number != vacant) __builtin_prefetch(text_of(slot.number).data());
  }

 private:
  static constexpr std::uint32_t vacant = ~std::uint32_t{0};
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = vacant;
  };

  template <class TextOf>
  std::size_t probe(const Key& key, const TextOf& text_of) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = key.hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.number == vacant || (slot.hash == key.hash && text_of(slot.number) == key.text)) return at;
    }
  }

  void grow();

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace weft
