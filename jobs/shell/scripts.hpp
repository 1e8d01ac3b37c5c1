// Finds the files that a command may run as scripts, so that editing one counts as editing the task.
#pragma once

#include <span>
#include <string>

#include "jobs/command.hpp"
#include "jobs/shell/simple_commands.hpp"

namespace weft {

// Both add to `command.programs` and `command.interpreted`.
void note_scripts(std::span<const std::string> argv, Command& command);
// Follows `cd`, and leaves out a script that the text itself writes.
void note_scripts(const SimpleCommands& simple, Command& command);

}  // namespace weft
