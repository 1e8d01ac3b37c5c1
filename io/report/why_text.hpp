// What `weft status --why` prints: what a task is waiting for, or what became of it.
#pragma once

#include <string>
#include <string_view>

#include "io/journal/replay.hpp"

namespace weft {

// A line for each of the first tasks that match. Throws InputError if none does.
std::string why_text(Replay& replay, std::string_view pattern, bool live, Seconds now);

}  // namespace weft
