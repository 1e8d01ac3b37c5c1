// The ranges of an array: 1-100, 001-100:2 or 1,5,7-9.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct Range {
  std::uint64_t first = 0, last = 0, step = 1;
  std::size_t width = 0;  // Items are padded with zeros to this.

  std::uint64_t count() const { return (last - first) / step + 1; }
  std::string item(std::uint64_t position) const {
    std::string digits = std::to_string(first + position * step);
    if (digits.size() < width) digits.insert(0, width - digits.size(), '0');
    return digits;
  }
};

// Throws InputError with the cause alone.
std::vector<Range> parse_ranges(std::string_view list);
bool looks_like_range(std::string_view text);

}  // namespace weft
