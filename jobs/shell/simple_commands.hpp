// Reads shell text just far enough to tell whether it needs a shell, and which programs it runs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/item.hpp"

namespace weft {

using Words = std::vector<std::string>;

struct SimpleCommands {
  std::vector<Words> commands;  // Unquoted and with the item filled in; nothing else is expanded.
  bool is_plain = true;         // At most one command, of literal words.
};

SimpleCommands split_commands(std::string_view script, const Item& item = {});

// Whether bash would do more with these words than start a program. If it would only run a builtin that has
// an exact twin on disk, the first word becomes that twin. `environment` holds NAME=value.
bool needs_bash(Words& words, std::span<const std::string> environment);

// The file name of the first program that does the work: `bwa` for `cd x && LC_ALL=C time /opt/bwa mem`.
std::string program_name(std::span<const Words> commands);

// The files that may be scripts which these commands run, by path or through an interpreter.
Words script_paths(std::span<const Words> commands, std::string folder);

std::string shell_quoted(std::string_view word);
std::string_view file_name(std::string_view path);
std::string path_from(std::string_view folder, std::string_view path);

}  // namespace weft
