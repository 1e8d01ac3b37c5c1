#include "jobs/shell/here_document.hpp"

#include <algorithm>
#include "jobs/strings.hpp"

namespace weft {

HereDocument::HereDocument(std::string_view script, std::size_t at)
    : strips_tabs(script.substr(at).starts_with('-')) {
  word_start = std::min(script.find_first_not_of(" \t", at + (strips_tabs ? 1 : 0)), script.size());
  char quote = '\0';
  for (word_end = word_start; word_end < script.size(); ++word_end) {
    const char letter = script[word_end];
    if (quote == '\0' && is_among(letter, word_breaks)) break;
    if (quote == '\0' ? !is_among(letter, "'\"\\") : letter != quote) {
      delimiter += letter;
      continue;
    }
    quoted = true;
    if (letter != '\\') quote = quote == '\0' ? letter : '\0';
  }
}

HereDocument::Extent HereDocument::extent(std::string_view script, std::size_t body_start) const {
  for (std::size_t start = body_start; start < script.size();) {
    const std::size_t end = std::min(script.find('\n', start), script.size());
    std::string_view line = script.substr(start, end - start);
    while (strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
    if (line == delimiter) return {start, std::min(end + 1, script.size())};
    start = end + 1;
  }
  return {script.size(), script.size()};
}

}  // namespace weft
