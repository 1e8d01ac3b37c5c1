#include "jobs/shell/scripts.hpp"

#include <algorithm>
#include "jobs/paths.hpp"
#include "jobs/strings.hpp"

namespace weft {
namespace {

// The option after which an interpreter's file is its script, whatever came before.
bool names_script(std::string_view option) { return option == "-f" || option == "--file"; }

bool is_interpreter(std::string_view name) {
  return is_one_of(name, {"python", "pypy", "perl", "ruby", "node", "Rscript", "julia", "lua", "php", "tclsh",
                          "octave", "gnuplot", "csh", "tcsh", "fish", "source"});
}

// Empty if it has none, as with `python -m x` or `bash -c text`.
std::string_view script_argument(std::span<const std::string> words) {
  if (words.size() < 2) return {};
  std::string_view name = file_name(words.front());
  if (name == ".") return words[1];
  name = name.substr(0, name.find_last_not_of("0123456789.") + 1);
  if (is_one_of(name, {"awk", "gawk", "mawk", "sed", "R"})) {
    const auto option = std::find_if(words.begin(), words.end() - 1, names_script);
    return option == words.end() - 1 ? std::string_view() : option[1];
  }
  if (is_posix_shell(name)) {
    const auto [position, is_text] = shell_operand(words, 0);
    return is_text || position >= words.size() ? std::string_view() : words[position];
  }
  if (!is_interpreter(name)) return {};
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (!word.starts_with('-')) return word;
    if (word.starts_with("--")) continue;
    if (word.ends_with('e') || word == "-c" || word == "-m") break;
    if (name == "python" && (word == "-W" || word == "-X")) ++at;
  }
  return {};
}

void note_in(const std::string& folder, std::span<const std::string> words, Command& command) {
  const auto inner = from_program(words);
  if (inner.empty() || inner.front().empty()) return;
  const std::string& program = inner.front();
  if (program.find('/') != std::string::npos) {
    command.programs.push_back(path_from(folder, program));
  } else if (!is_shell_word(program)) {
    command.programs.push_back(program);
  }
  if (const auto script = script_argument(inner); !script.empty())
    command.interpreted.push_back(path_from(folder, script));
}

}  // namespace

void note_scripts(std::span<const std::string> argv, Command& command) {
  note_in(command.cwd, argv, command);
}

void note_scripts(const SimpleCommands& simple, Command& command) {
  std::string folder = command.cwd;
  for (const Words& words : simple.commands) {
    if (words.size() == 2 && words.front() == "cd") folder = path_from(folder, words.back());
    note_in(folder, words, command);
  }
  if (simple.written.empty()) return;
  Words written;
  for (const auto& file : simple.written) {
    written.push_back(path_from(command.cwd, file));
    written.push_back(path_from(folder, file));
  }
  std::ranges::sort(written);
  const auto is_written = [&](const std::string& path) { return std::ranges::binary_search(written, path); };
  std::erase_if(command.programs, is_written);
  std::erase_if(command.interpreted, is_written);
}

}  // namespace weft
