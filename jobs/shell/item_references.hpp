// Puts items into shell text so that they are text and never code.
#pragma once

#include <string>
#include <string_view>

#include "jobs/item.hpp"

namespace weft {

// Each placeholder becomes a reference to its variable, quoted to suit its place, so the shell never parses
// the item itself. Arithmetic evaluates even a variable's content: there a whole number is written out, and
// any other item stops the task.
std::string with_item_references(std::string_view script, const Item& item);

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
