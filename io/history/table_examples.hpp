// Reads the cells of a user's table as attributes and costs. Every fault is an InputError.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/formats/delimited.hpp"
#include "jobs/predict/examples.hpp"

namespace weft {

// How many rows hold data: a last row of totals does not. Refuses a table whose numbers are ambiguous.
std::size_t data_rows(const DelimitedTable& table);

// A duration counts as its seconds. An empty cell, NA and the like are missing.
Value cell_value(const DelimitedTable& table, std::size_t row, std::size_t column);
// Nothing if the cell is missing.
std::optional<float> cell_cost(const DelimitedTable& table, std::size_t row, std::size_t column);

struct TableProblem {
  Examples examples;  // The history's rows that have a cost.
  Rows queries;
  std::vector<std::string> warnings;  // Of columns and cells that are left out.
};

// The attributes are the columns that both tables have, less the target and those ignored.
TableProblem read_table_problem(const std::string& history, const std::string& queries,
                                const std::string& target, std::span<const std::string> ignored);

}  // namespace weft
