// Where a here-document's delimiter and body lie in shell text.
#pragma once

#include <string>
#include <string_view>

namespace weft {

// What ends a word outside quotes.
inline constexpr std::string_view word_breaks = " \t\n;&|()<>";

// A here-document whose `<<` has been read, and whose body starts after the line's end.
struct HereDocument {
  std::string delimiter;
  bool quoted = false;
  bool strips_tabs = false;
  std::size_t word_start = 0, word_end = 0;

  // `at` is just after the `<<`.
  HereDocument(std::string_view script, std::size_t at);

  struct Extent {
    std::size_t body_end;
    std::size_t end;  // After the closing line.
  };
  Extent extent(std::string_view script, std::size_t body_start) const;
};

}  // namespace weft
