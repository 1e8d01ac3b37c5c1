#include "jobs/predict/examples.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <string>

namespace weft {

Value Value::of_number(double number) {
  if (!(std::abs(number) < 1e30)) return {};
  Value value = of_code(std::bit_cast<std::uint64_t>(number + 0.0));
  value.number = static_cast<float>(number);
  return value;
}

Value Value::of_text(std::string_view text) {
  if (text.empty()) return {};
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + (text.front() == '+' ? 1 : 0), end, number);
  if (parsed.ec == std::errc() && parsed.ptr == end) return of_number(number);
  return of_category(text);
}

Value Value::of_category(std::string_view text) {
  if (text.empty()) return {};
  std::string folded(text);
  for (char& letter : folded) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return of_code(XXH3_64bits(folded.data(), folded.size()));
}

Value Value::of_code(std::uint64_t code) {
  return {.label = std::max(1U, static_cast<std::uint32_t>(XXH3_64bits(&code, sizeof code)))};
}

}  // namespace weft
