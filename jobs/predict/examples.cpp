#include "jobs/predict/examples.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <string>
#include "jobs/strings.hpp"
#include "jobs/text_index.hpp"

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
  return of_code(hash_text(lower_case(text)));
}

Value Value::of_code(std::uint64_t code) {
  return {.label = std::max(1U, static_cast<std::uint32_t>(XXH3_64bits(&code, sizeof code)))};
}

}  // namespace weft
