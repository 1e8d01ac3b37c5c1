// Writes a report: one HTML file, holding its data and the scripts that draw it.
#pragma once

#include <string>

#include "io/report/json.hpp"

namespace weft {

// `data` has either "run" or "scaling".
void write_page(const std::string& path, const Json& data);

}  // namespace weft
