// Small operations on text that the standard library lacks.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace weft {

inline bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}
inline bool is_among(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}
inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}
std::string_view trimmed(std::string_view text);
// Of ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
// Takes the next run of non-blanks off `rest`. Empty at the end.
std::string_view take_word(std::string_view& rest);
// The last place, at or before `at`, where the text can be cut without splitting a UTF-8 character.
std::size_t character_start(std::string_view text, std::size_t at);
// In quotes for a message, and cut short if it is long.
std::string in_quotes(std::string_view text);

}  // namespace weft
