// Flat, position-independent bytes: a sequence of arrays that one process writes and every rank of a
// host maps without copying.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace weft {

// Immutable bytes, aligned to 8, and whatever keeps them alive: a vector or a mapped file.
struct Image {
  std::shared_ptr<const void> owner;
  std::span<const std::byte> bytes;
};

class ImageWriter {
 public:
  void reserve(std::size_t bytes) { words_.reserve(bytes / 8 + 64); }

  template <class Range>
  void array(const Range& values) {
    static_assert(std::is_trivially_copyable_v<typename Range::value_type>);
    const auto bytes = std::as_bytes(std::span(values));
    words_.push_back(bytes.size());
    const std::size_t at = words_.size();
    words_.resize(at + (bytes.size() + 7) / 8);
    if (!bytes.empty()) std::memcpy(&words_[at], bytes.data(), bytes.size());
  }

  template <class T>
  void value(const T& one) {
    array(std::span(&one, 1));
  }

  Image finish() && {
    auto owner = std::make_shared<const std::vector<std::uint64_t>>(std::move(words_));
    return {owner, std::as_bytes(std::span(*owner))};
  }

 private:
  std::vector<std::uint64_t> words_;
};

// Hands back the arrays in the order that they were written.
class ImageReader {
 public:
  explicit ImageReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }

  template <class T>
  std::span<const T> array() {
    std::uint64_t size = 0;
    require(rest_.size() >= 8);
    std::memcpy(&size, rest_.data(), 8);
    require(size <= (rest_.size() - 8) / 8 * 8);
    const std::span values(reinterpret_cast<const T*>(rest_.data() + 8), size / sizeof(T));
    rest_ = rest_.subspan(8 + (size + 7) / 8 * 8);
    return values;
  }

  template <class T>
  const T& value() {
    const auto values = array<T>();
    require(values.size() == 1);
    return values.front();
  }

 private:
  static void require(bool whole) {
    if (!whole) throw std::runtime_error("stored data is cut short or damaged");
  }

  std::span<const std::byte> rest_;
};

}  // namespace weft
