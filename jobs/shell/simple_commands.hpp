// Reads shell text just far enough to tell whether it needs a shell, and which programs it runs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "jobs/item.hpp"

namespace weft {

using Words = std::vector<std::string>;

// A task's variables, as NAME=value: its own, over those that it inherits.
struct Environment {
  std::span<const std::string> own;
  std::span<const std::string> inherited;  // If empty, those of this process.

  // Empty if it is not set.
  std::string_view value(std::string_view name) const;
};

struct SimpleCommands {
  // Unquoted, with the item and variables filled in, and without redirections and leading assignments.
  std::vector<Words> commands;
  Words written;         // The files that output is redirected to.
  bool is_plain = true;  // One command, and nothing for the shell to do but split and unquote it.
};

SimpleCommands split_commands(std::string_view script, const Item& item, const Environment& environment);
// With variables left as $NAME, so that none of their values can reach a record or a message.
SimpleCommands split_commands(std::string_view script);

// A keyword or builtin of bash.
bool is_shell_word(std::string_view word);
// Whether the program reads the language of sh.
bool is_posix_shell(std::string_view program);

// The first word after a shell's options. It may lie past the end.
struct ShellOperand {
  std::size_t position = 0;
  bool is_text = false;  // As after -c. Otherwise it names a script.
};
ShellOperand shell_operand(std::span<const std::string> words, std::size_t shell);
// Where the TEXT of `... sh -c TEXT` stands, or would come next.
std::optional<std::size_t> shell_text_position(std::span<const std::string> words);

// Whether running these words as a program does what bash would do with them.
bool same_without_shell(const Words& words, const Environment& environment);

// The words from the real program on, past `then`, `time`, `env A=1`, `timeout 5` and the like.
std::span<const std::string> from_program(std::span<const std::string> words);
// The file name of the first program that does the work: `bwa` for `cd x && LC_ALL=C time /opt/bwa mem`.
std::string program_name(std::span<const Words> commands);

std::string shell_quoted(std::string_view text);

}  // namespace weft
