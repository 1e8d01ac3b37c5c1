// Reads the output of `sacct --parsable2` as a history. A job's name, or a step's, is its kind.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/formats/delimited.hpp"
#include "io/history/imported_past.hpp"

namespace weft {

// Whether the text is bar-separated, and opens with sacct's headings or with a job's id.
bool is_sacct(std::string_view text);
std::unique_ptr<ImportedPast> import_sacct(const std::string& path, std::string_view text);

// The same from a table with another separator, as `--delimiter` or a spreadsheet leaves it.
bool is_sacct(const DelimitedTable& table);
std::unique_ptr<ImportedPast> import_sacct(const DelimitedTable& table);

}  // namespace weft
