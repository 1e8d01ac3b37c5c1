#include "jobs/shell/simple_commands.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include "jobs/shell/here_document.hpp"
#include "jobs/strings.hpp"

namespace weft {
namespace {

class Splitter {
 public:
  Splitter(std::string_view script, const Item& item, const Environment* environment)
      : text_(script), item_(item), environment_(environment) {}

  SimpleCommands run() && {
    while (at_ < text_.size()) {
      if (!take_placeholder()) step(text_[at_++]);
    }
    end_command();
    if (found_.commands.size() != 1) found_.is_plain = false;
    return std::move(found_);
  }

 private:
  enum class Role { argument, read, written };

  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  void add(std::string_view part) {
    word_ += part;
    in_word_ = true;
  }
  void add(char letter) { add({&letter, 1}); }

  bool take_placeholder() {
    const auto found = item_.placeholder_at(text_, at_);
    if (!found) return false;
    add(found->value);
    at_ += found->length;
    return true;
  }

  void step(char letter) {
    if (is_name_letter(letter)) return add(letter);
    if (letter == ' ' || letter == '\t') return end_word();
    if (letter == '\n') return end_line();
    if (letter == '\'' || letter == '"') return quoted(letter);
    if (letter == '\\' && at_ < text_.size()) {
      if (text_[at_++] != '\n') add(text_[at_ - 1]);
      return;
    }
    if (letter == '#' && !in_word_) {
      at_ = std::min(text_.find('\n', at_), text_.size());
      return;
    }
    if (letter == '=' && words_.empty() && role_ == Role::argument) is_assignment_ = true;
    if (!is_assignment_ && is_among(letter, "-./,:+@%^=#")) return add(letter);
    if (static_cast<unsigned char>(letter) >= 0x80) return add(letter);
    found_.is_plain = false;
    special(letter);
  }

  void special(char letter) {
    if (letter == '<' || letter == '>') return redirect(letter);
    if (letter == '$') return variable();
    if (letter == '~' && !in_word_ && peek() == '/') return add_variable("HOME");
    if (letter == '&' && peek() == '>') return end_word();
    if (is_among(letter, ";&|()`")) return end_command();
    add(letter);
  }

  void quoted(char quote) {
    in_word_ = true;
    while (at_ < text_.size()) {
      if (take_placeholder()) continue;
      const char letter = text_[at_++];
      if (letter == quote) return;
      if (quote == '"' && (letter == '$' || letter == '`' || letter == '\\')) {
        found_.is_plain = false;
        if (letter == '$') variable();
        if (letter == '\\' && at_ < text_.size()) add(text_[at_++]);
      } else {
        add(letter);
      }
    }
    found_.is_plain = false;
  }

  // Variables are filled in, so that `python $TOOLS/x.py` names its script.
  void variable() {
    const bool braced = peek() == '{';
    std::size_t end = at_ + (braced ? 1 : 0);
    const std::size_t start = end;
    while (end < text_.size() && is_name_letter(text_[end])) ++end;
    if (end == start || (braced && !text_.substr(end).starts_with('}'))) return add('$');
    add_variable(text_.substr(start, end - start));
    at_ = end + (braced ? 1 : 0);
  }

  void add_variable(std::string_view name) {
    if (name == "PWD") return add('.');
    if (name == "WEFT_ITEM" && item_.exists) return add(item_.text);
    const std::string_view value = environment_ != nullptr ? environment_->value(name) : "";
    add(value.empty() ? std::string("$").append(name) : value);
  }

  void redirect(char direction) {
    if (word_.size() == 1 && word_[0] >= '0' && word_[0] <= '9') in_word_ = false;
    end_word();
    if (direction == '<' && peek() == '<' && !text_.substr(at_).starts_with("<<")) {
      at_ = documents_.emplace_back(text_, at_ + 1).word_end;
      return;
    }
    while (peek() == direction || peek() == '&' || peek() == '|') ++at_;
    role_ = direction == '>' ? Role::written : Role::read;
  }

  void end_word() {
    std::string word = std::exchange(word_, {});
    if (!std::exchange(in_word_, false)) return;
    if (role_ == Role::written) {
      found_.written.push_back(std::move(word));
    } else if (role_ == Role::argument && !is_assignment_) {
      words_.push_back(std::move(word));
    }
    role_ = Role::argument;
    is_assignment_ = false;
  }

  void end_command() {
    end_word();
    role_ = Role::argument;
    if (!words_.empty()) found_.commands.push_back(std::exchange(words_, {}));
  }

  void end_line() {
    end_command();
    for (const auto& document : std::exchange(documents_, {})) at_ = document.extent(text_, at_).end;
  }

  std::string_view text_;
  const Item& item_;
  const Environment* environment_;  // May be null.
  std::size_t at_ = 0;
  SimpleCommands found_;
  Words words_;
  std::string word_;
  bool in_word_ = false;
  bool is_assignment_ = false;
  Role role_ = Role::argument;
  std::vector<HereDocument> documents_;
};

}  // namespace

std::string_view Environment::value(std::string_view name) const {
  for (const auto variables : {own, inherited}) {
    for (const std::string_view variable : variables) {
      if (variable.starts_with(name) && variable.substr(name.size()).starts_with('='))
        return variable.substr(name.size() + 1);
    }
  }
  const char* found = inherited.empty() ? std::getenv(std::string(name).c_str()) : nullptr;
  return found != nullptr ? found : "";
}

SimpleCommands split_commands(std::string_view script, const Item& item, const Environment& environment) {
  return Splitter(script, item, &environment).run();
}

SimpleCommands split_commands(std::string_view script) { return Splitter(script, {}, nullptr).run(); }

bool same_without_shell(const Words& words, const Environment& environment) {
  const std::string& program = words.front();
  // A start-up file or an exported function, such as `module`, can give any name another meaning.
  if (!environment.value("BASH_ENV").empty() || !environment.value("BASH_FUNC_" + program + "%%").empty())
    return false;
  if (program.empty() || program.starts_with('%')) return false;
  if (!is_shell_word(program)) return true;
  // These builtins differ from their programs only in options and escapes, and in not needing a PATH.
  const auto differs = [](const std::string& word) {
    return word.starts_with('-') || word.find('\\') != word.npos;
  };
  return (program == "true" || program == "false" || program == "echo") &&
         std::ranges::none_of(words, differs) &&
         std::ranges::none_of(environment.own,
                              [](const std::string& variable) { return variable.starts_with("PATH="); });
}

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string_view(&letter, 1);
  return word + "'";
}

}  // namespace weft
