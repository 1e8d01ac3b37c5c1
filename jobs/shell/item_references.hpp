// Puts an item into shell text as a reference to its variable, quoted to suit the place. The item's own
// text never enters the script, so even a script that is misread here cannot turn it into code.
#pragma once

#include <string>
#include <string_view>

#include "jobs/item.hpp"

namespace weft {

// Where the shell does arithmetic it would evaluate a variable's text, so there only a whole number is put
// in, as decimal, and any other item fails the command.
std::string with_item_references(std::string_view script, const Item& item);

}  // namespace weft
