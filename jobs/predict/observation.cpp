#include "jobs/predict/observation.hpp"

#include <algorithm>
#include <string>

namespace weft {

std::uint32_t name_key(std::string_view name) { return Value::of_category(name).label; }

std::uint32_t attribute_key(std::string_view name) {
  std::string plain(name);
  std::ranges::replace(plain, ' ', '_');
  return name_key(plain);
}

}  // namespace weft
