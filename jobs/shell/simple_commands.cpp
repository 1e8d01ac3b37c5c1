#include "jobs/shell/simple_commands.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <unordered_set>
#include <utility>

namespace weft {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// Each list has a space at both ends.
constexpr std::string_view shell_words =
    " . : alias bg bind break builtin caller case cd command compgen complete compopt continue coproc declare"
    " dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for function "
    "getopts"
    " hash help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray "
    "readonly"
    " return select set shift shopt source suspend test then time times trap true type typeset ulimit umask"
    " unalias unset until wait while ";
constexpr std::string_view wrappers =
    " ! { command do elif else env exec if nice nohup stdbuf then time timeout until while ";
constexpr std::string_view preparations = " . cd export mkdir module set source ulimit umask ";
constexpr std::string_view interpreters =
    " . Rscript ash awk bash csh dash fish gawk julia ksh lua mawk node octave perl php pypy python ruby sh"
    " source tclsh tcsh zsh ";

bool is_listed(std::string_view list, std::string_view word) {
  if (word.empty() || word.find(' ') != npos) return false;
  for (std::size_t at = list.find(word); at != npos; at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

class Splitter {
 public:
  Splitter(std::string_view script, const Item& item) : script_(script), item_(item) {}

  SimpleCommands split() && {
    while (at_ < script_.size()) {
      if (const auto found = item_.placeholder_at(script_, at_)) {
        word().append(found->value);
        result_.is_plain = result_.is_plain && !(found->is_escaped && quote_ == '\0');
        at_ += found->length;
      } else if (const char letter = script_[at_++]; quote_ != '\0') {
        take_quoted(letter);
      } else {
        take_bare(letter);
      }
    }
    result_.is_plain = result_.is_plain && quote_ == '\0' && result_.commands.size() <= 1;
    return std::move(result_);
  }

 private:
  std::string& word() {
    if (!std::exchange(in_command_, true)) result_.commands.emplace_back();
    if (!std::exchange(in_word_, true)) result_.commands.back().emplace_back();
    return result_.commands.back().back();
  }

  void take_quoted(char letter) {
    if (letter == quote_) {
      quote_ = '\0';
      return;
    }
    if (quote_ == '"' && (letter == '$' || letter == '`' || letter == '\\')) result_.is_plain = false;
    word() += quote_ == '"' && letter == '\\' && at_ < script_.size() ? script_[at_++] : letter;
  }

  void take_bare(char letter) {
    if (letter == ' ' || letter == '\t' || letter == '\n') {
      in_word_ = false;
      in_command_ = in_command_ && letter != '\n';
    } else if (letter == '\'' || letter == '"') {
      word();
      quote_ = letter;
    } else if (letter == '#' && !in_word_) {
      at_ = std::min(script_.find('\n', at_), script_.size());
    } else if (letter == '\\' && at_ < script_.size()) {
      if (script_[at_++] != '\n') word() += script_[at_ - 1];
    } else if (std::string_view("$`*?[~{}!\\;&|()<>").find(letter) == npos) {
      word() += letter;
    } else {
      take_special(letter);
    }
  }

  void take_special(char letter) {
    result_.is_plain = false;
    if (letter == '<' || letter == '>') {
      if (script_.substr(at_ - 1).starts_with("<<")) at_ = script_.size();  // What follows is not commands.
      in_word_ = false;
      word() += letter;
      in_word_ = false;
    } else if (std::string_view(";&|()").find(letter) != npos) {
      in_word_ = in_command_ = false;
    } else {
      word() += letter;
    }
  }

  std::string_view script_;
  const Item& item_;
  SimpleCommands result_;
  std::size_t at_ = 0;
  char quote_ = '\0';
  bool in_word_ = false;
  bool in_command_ = false;
};

// Without the variables, and the likes of `nice -n 5`, that come before the program.
std::span<const std::string> from_program(std::span<const std::string> words) {
  for (bool is_wrapped = false; words.size() > 1; words = words.subspan(1)) {
    const std::string& word = words.front();
    const bool is_option = word[0] == '-' || std::isdigit(static_cast<unsigned char>(word[0])) != 0;
    if (is_listed(wrappers, file_name(word))) {
      is_wrapped = true;
    } else if (word.find('=') >= word.find('/') && !(is_wrapped && is_option)) {
      break;
    }
  }
  return words;
}

bool is_interpreter(std::string_view program) {
  const std::string_view name = file_name(program);
  return name == "." || is_listed(interpreters, name.substr(0, name.find_last_not_of("0123456789.") + 1));
}

// The first argument that is not an option, unless the code is given in place.
std::string_view interpreted_file(std::span<const std::string> words) {
  const std::string_view name = file_name(words.front());
  const bool is_shell = name.ends_with("sh");
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (name.ends_with("awk")) {
      if (word == "-f" && at + 1 < words.size()) return words[at + 1];
    } else if (word == "-c" || word == "-m" || word == ">" || (word == "-e" && !is_shell)) {
      break;
    } else if (word == "-W" || word == "-X" || (is_shell && word.starts_with('-') && word.ends_with('o'))) {
      ++at;
    } else if (!word.starts_with('-') && word != "<") {
      return word;
    }
  }
  return {};
}

std::string located(std::string_view folder, std::string_view path) {
  for (const std::string_view start : {"~/", "$HOME/", "${HOME}/"}) {
    const char* home = path.starts_with(start) ? std::getenv("HOME") : nullptr;
    if (home != nullptr) return path_from(home, path.substr(start.size()));
  }
  return path_from(folder, path);
}

// These differ from host to host, and are not the user's to edit.
bool is_system_program(std::string_view path) {
  return path.starts_with("/bin/") || path.starts_with("/usr/bin/") || path.starts_with("/usr/sbin/");
}

}  // namespace

SimpleCommands split_commands(std::string_view script, const Item& item) {
  return Splitter(script, item).split();
}

bool needs_bash(Words& words, std::span<const std::string> environment) {
  std::string& program = words.front();
  for (const std::string_view variable : environment) {
    if (!variable.starts_with("BASH_")) continue;
    if (variable.starts_with("BASH_ENV=") && variable != "BASH_ENV=") return true;
    if (variable.starts_with("BASH_FUNC_" + program + "%%=")) return true;
  }
  if (program.empty() || program.front() == '%' || program.find('=') != npos) return true;
  if (program.front() == '/' || !is_listed(shell_words, program)) return false;
  if (program != "true" && program != "false" && program != "echo") return true;
  if (words.size() > 1 && words[1].starts_with('-')) return true;
  program.insert(0, "/bin/");
  return false;
}

std::string program_name(std::span<const Words> commands) {
  std::string_view name;
  for (const Words& words : commands) {
    name = file_name(from_program(words).front());
    if (!is_listed(preparations, name) && name.find('=') == npos) break;
  }
  return std::string(name);
}

Words script_paths(std::span<const Words> commands, std::string folder) {
  Words paths;
  std::unordered_set<std::string_view> written;  // A script that the task makes is no part of its definition.
  for (const Words& command : commands) {
    const auto words = from_program(command);
    const std::string_view program = words.front();
    if (program == "cd" && words.size() == 2) folder = located(folder, words[1]);
    const std::string_view script = is_interpreter(program)     ? interpreted_file(words)
                                    : program.find('/') != npos ? program
                                                                : "";
    if (!script.empty() && !is_system_program(script) && !written.contains(file_name(script)))
      paths.push_back(located(folder, script));
    if (&command == &commands.back()) break;
    for (std::size_t at = 1; at < words.size(); ++at) {
      if (words[at - 1] == ">" || words[at - 1] == "-o" || (program == "cp" && at + 1 == words.size()))
        written.insert(file_name(words[at]));
    }
  }
  return paths;
}

std::string shell_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word)
    quoted += letter == '\'' ? std::string_view("'\\''") : std::string_view(&letter, 1);
  return quoted + '\'';
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string path_from(std::string_view folder, std::string_view path) {
  if (path.starts_with('/') || folder.empty()) return std::string(path);
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(path);
}

}  // namespace weft
