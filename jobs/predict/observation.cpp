#include "jobs/predict/observation.hpp"

namespace weft {

std::uint32_t name_key(std::string_view name) { return Value::of_category(name).label; }

}  // namespace weft
