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

// The same, but the text first sets those variables itself: for a shell that they may not reach, as in a
// container.
std::string with_item_assignments(std::string_view script, const Item& item);

// Whether the text is one placeholder. As the TEXT of `sh -c TEXT`, such an item is meant as code.
bool is_only_item(std::string_view text, const Item& item);

}  // namespace weft
