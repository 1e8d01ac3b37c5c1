#include "jobs/shell/item_references.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

namespace weft {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view word_breaks = " \t\n;&|()<>";
constexpr std::string_view converted_end = "WEFT_END_OF_TEXT";

enum class Place { code, single_quotes, dollar_quotes, double_quotes, heredoc, parameter, arithmetic };

struct Frame {
  Place place = Place::code;
  char closer = '\0';
  std::size_t start = 0;
  std::size_t depth = 0;  // Brackets opened inside it.
  std::size_t cases = 0;  // A `case` has brackets that close nothing.
  bool in_test = false;   // Between [[ and ]].
};

struct Heredoc {
  std::string end;
  bool is_quoted = false;
  bool strips_tabs = false;
};

bool is_comparison(std::string_view word) {
  constexpr std::array<std::string_view, 6> all{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"};
  return std::ranges::find(all, word) != all.end();
}

std::string as_number(const Placeholder& found) {
  std::string_view digits = found.value;
  const std::string sign = digits.starts_with('-') ? "-" : "";
  digits.remove_prefix(sign.size());
  if (digits.empty() || digits.find_first_not_of("0123456789") != npos)
    return "${" + item_variable(found.field) + "_AS_NUMBER?the item is not a whole number}";
  return sign + std::string(digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1)));
}

class Rewriter {
 public:
  Rewriter(std::string_view script, const Item& item) : script_(script), item_(item) {}

  std::string rewrite() && {
    while (at_ < script_.size()) {
      if (!bodies_.empty() && at_ >= bodies_.back().end) {
        end_heredoc();
      } else if (const auto found = item_.placeholder_at(script_, at_)) {
        out_ += found->is_escaped ? std::string(found->value) : reference(*found);
        at_ += found->length;
      } else {
        step();
      }
    }
    return std::move(out_);
  }

 private:
  struct Body {
    std::size_t end = 0;
    std::size_t frames = 0;
  };

  Frame& frame() { return frames_.back(); }
  bool sees(std::string_view text) const { return script_.substr(at_).starts_with(text); }
  bool at_word_start() const { return at_ == 0 || word_breaks.find(script_[at_ - 1]) != npos; }
  bool sees_word(std::string_view word) const {
    const std::size_t end = at_ + word.size();
    return sees(word) && at_word_start() && (end == script_.size() || word_breaks.find(script_[end]) != npos);
  }
  bool next_is_placeholder() const {
    return at_ + 1 < script_.size() && item_.placeholder_at(script_, at_ + 1).has_value();
  }

  void copy(std::size_t count) {
    out_ += script_.substr(at_, count);
    at_ += std::min(count, script_.size() - at_);
  }
  void open(std::size_t length, Place place, char closer) {
    copy(length);
    frames_.push_back({place, closer, at_});
  }
  void close() {
    copy(1);
    frames_.pop_back();
  }

  // Whether the word here stands beside -eq or its like.
  bool is_compared() const {
    const std::size_t start = script_.find_last_of(" \t", at_);
    const std::size_t last = script_.find_last_not_of(" \t", start);
    const std::size_t next = script_.find_first_not_of(" \t", script_.find_first_of(" \t", at_));
    return (start != npos && last != npos && last >= 2 && is_comparison(script_.substr(last - 2, 3))) ||
           (next != npos && is_comparison(script_.substr(next, 3)));
  }

  // ${list[here]} and ${text:here}. A subscript may be a key, so only what could run code is kept out.
  bool is_evaluated_in(const Frame& parameter, std::string_view value) const {
    const std::string_view inside = script_.substr(parameter.start, at_ - parameter.start + 1);
    const std::size_t mark = inside.find_first_of("[:-=?+%/^,");
    if (mark == npos) return false;
    if (inside[mark] == '[') return value.find('[') != npos || value.find_first_not_of("0123456789") == npos;
    return inside[mark] == ':' && std::string_view("-=?+").find(inside[mark + 1]) == npos;
  }

  bool is_evaluated(std::string_view value) const {
    const Place inner = frames_.back().place;
    const bool is_quoted = inner == Place::single_quotes || inner == Place::double_quotes;
    const Frame& outer = frames_[frames_.size() - (is_quoted ? 2 : 1)];
    return outer.place == Place::arithmetic || (outer.in_test && is_compared()) ||
           (outer.place == Place::parameter && is_evaluated_in(outer, value));
  }

  std::string reference(const Placeholder& found) {
    const bool is_number = is_evaluated(found.value);
    std::string bare = is_number ? as_number(found) : "${" + item_variable(found.field) + "}";
    switch (frame().place) {
      case Place::single_quotes:
        return "'\"" + bare + "\"'";
      case Place::dollar_quotes:
        return "'\"" + bare + "\"$'";
      case Place::double_quotes:
      case Place::heredoc:
        return bare;
      default:
        return is_number ? bare : '"' + bare + '"';
    }
  }

  void step() {
    const Place place = frame().place;
    const char letter = script_[at_];
    const bool is_text = place == Place::double_quotes || place == Place::heredoc;
    if (letter == frame().closer && frame().depth == 0 && frame().cases == 0) return close();
    if (place == Place::single_quotes) return copy(1);
    if (letter == '\\') {
      if ((!is_text && place != Place::dollar_quotes) || !next_is_placeholder()) return copy(2);
      out_ += '\\';
      return copy(1);
    }
    if (place == Place::dollar_quotes) return copy(1);
    if (letter == '$') return step_at_dollar(is_text);
    if (letter == '`') return open(1, Place::code, '`');
    if (is_text) return copy(1);
    if (letter == '"') return open(1, Place::double_quotes, '"');
    if (letter == '\'' && !in_quoted_parameter()) return open(1, Place::single_quotes, '\'');
    if (place == Place::code) return step_in_code(letter);
    count_brackets(letter);
  }

  bool in_quoted_parameter() const {
    if (frames_.back().place != Place::parameter) return false;
    const Place outer = frames_[frames_.size() - 2].place;
    return outer == Place::double_quotes || outer == Place::heredoc;
  }

  void step_at_dollar(bool is_text) {
    if (next_is_placeholder()) {
      out_ += '\\';
      return copy(1);
    }
    if (sees("$((")) return open(2, Place::arithmetic, ')');
    if (sees("$[")) return open(2, Place::arithmetic, ']');
    if (sees("$(")) return open(2, Place::code, ')');
    if (sees("${")) return open(2, Place::parameter, '}');
    if (sees("$'") && !is_text) return open(2, Place::dollar_quotes, '\'');
    copy(sees("$$") || sees("$#") ? 2 : 1);
  }

  void count_brackets(char letter) {
    const char closer = frame().closer;
    if ((closer == ')' && letter == '(') || (closer == ']' && letter == '[')) ++frame().depth;
    if (letter == closer && frame().depth > 0) --frame().depth;
    copy(1);
  }

  void step_in_code(char letter) {
    if (letter == '#' && at_word_start()) return copy(script_.find('\n', at_) - at_);
    if (sees("((")) return open(1, Place::arithmetic, ')');
    if (sees("<<<")) return copy(3);
    if (sees("<<")) return announce_heredoc();
    if (letter == '\n') {
      copy(1);
      return begin_heredocs();
    }
    if (sees_word("[[") || sees_word("]]")) frame().in_test = letter == '[';
    if (sees_word("case") && starts_command()) ++frame().cases;
    if (sees_word("esac") && frame().cases > 0) --frame().cases;
    count_brackets(letter);
  }

  bool starts_command() const {
    const std::string_view before = script_.substr(0, at_);
    const std::string_view last = before.substr(0, before.find_last_not_of(" \t") + 1);
    return last.empty() || std::string_view("\n;&|({)").find(last.back()) != npos || last.ends_with("then") ||
           last.ends_with("do") || last.ends_with("else");
  }

  // A quoted heredoc expands nothing, so it becomes a plain one whose own text is escaped.
  void announce_heredoc() {
    Heredoc heredoc{.strips_tabs = sees("<<-")};
    copy(heredoc.strips_tabs ? 3 : 2);
    while (sees(" ") || sees("\t")) copy(1);
    for (char quote = '\0'; at_ < script_.size(); ++at_) {
      const char letter = script_[at_];
      if (quote == '\0' && word_breaks.find(letter) != npos) break;
      const bool is_quote = quote == '\0' ? letter == '\'' || letter == '"' : letter == quote;
      const bool is_escape = quote == '\0' && letter == '\\' && at_ + 1 < script_.size();
      heredoc.is_quoted = heredoc.is_quoted || is_quote || is_escape;
      if (is_quote) {
        quote = quote == '\0' ? letter : '\0';
      } else {
        heredoc.end += script_[is_escape ? ++at_ : at_];
      }
    }
    out_ += heredoc.is_quoted ? converted_end : heredoc.end;
    announced_.push_back(std::move(heredoc));
  }

  std::size_t line_end(std::size_t start) const {
    return std::min(script_.find('\n', start), script_.size());
  }

  std::size_t end_of_body(const Heredoc& heredoc) const {
    for (std::size_t start = at_; start < script_.size(); start = line_end(start) + 1) {
      std::string_view line = script_.substr(start, line_end(start) - start);
      while (heredoc.strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
      if (line == heredoc.end) return start;
    }
    return script_.size();
  }

  void begin_heredocs() {
    while (!announced_.empty()) {
      const bool is_quoted = announced_.front().is_quoted;
      const std::size_t end = end_of_body(announced_.front());
      announced_.pop_front();
      if (!is_quoted) {
        bodies_.push_back({end, frames_.size()});
        return open(0, Place::heredoc, '\0');
      }
      convert_body(end);
    }
  }

  void end_heredoc() {
    frames_.resize(bodies_.back().frames);
    bodies_.pop_back();
    copy(line_end(at_) + 1 - at_);
    begin_heredocs();
  }

  void convert_body(std::size_t end) {
    while (at_ < end) {
      if (const auto found = item_.placeholder_at(script_, at_)) {
        out_ += found->is_escaped ? std::string(found->value) : "${" + item_variable(found->field) + "}";
        at_ += found->length;
        continue;
      }
      if (sees("\\") || sees("$") || sees("`")) out_ += '\\';
      copy(1);
    }
    if (at_ == script_.size()) return;
    out_.append(converted_end).push_back('\n');
    at_ = std::min(line_end(at_) + 1, script_.size());
  }

  std::string_view script_;
  const Item& item_;
  std::size_t at_ = 0;
  std::string out_;
  std::vector<Frame> frames_{Frame{}};
  std::deque<Heredoc> announced_;  // Their bodies start on the next line.
  std::vector<Body> bodies_;
};

}  // namespace

std::string with_item_references(std::string_view script, const Item& item) {
  if (!item.exists || script.find('{') == npos) return std::string(script);
  return Rewriter(script, item).rewrite();
}

}  // namespace weft
