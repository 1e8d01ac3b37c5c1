#include "io/history/table_examples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/formats/quantities.hpp"
#include "io/formats/text_file.hpp"
#include "jobs/input_error.hpp"

namespace weft {
namespace {

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 7> marks = {"na", "n/a", "#n/a", "nan", "null", "-", "?"};
  return cell.empty() || (cell.size() <= 4 && std::ranges::count(marks, lower_case(cell)) != 0);
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::optional<double> duration_in(std::string_view cell) {
  const bool may_be =
      is_digit(cell.front()) && cell.find_first_not_of("0123456789.:-dhms") == std::string_view::npos;
  const bool has_unit = !is_digit(cell.back()) || std::ranges::count(cell, ':') == 2;
  if (!may_be || !has_unit) return std::nullopt;
  try {
    return parse_duration(cell).count();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Such as 1,234 or 1 234: taken as a category it would quietly lose its size.
bool is_unclear_number(std::string_view cell) {
  constexpr std::string_view marks = ", '\xC2\xA0\xE2\x80\xAF\x99\x88\x92";
  const auto belongs = [&](char letter) {
    return is_digit(letter) || letter == '.' || letter == '-' || marks.find(letter) != std::string_view::npos;
  };
  return is_digit(cell.back()) && std::ranges::all_of(cell, belongs) &&
         cell.find_first_of(marks) != std::string_view::npos;
}

[[noreturn]] void refuse(const DelimitedTable& table, std::size_t row, std::size_t column,
                         std::string_view cause) {
  throw InputError(table.path(), table.line(row),
                   fmt::format("{} in column {} {}", in_quotes(table.cell(row, column)),
                               in_quotes(table.headings()[column]), cause));
}

void add_row(const DelimitedTable& table, std::size_t row, std::span<const std::size_t> columns, Rows& rows) {
  for (const auto column : columns) rows.cells.push_back(cell_value(table, row, column));
  ++rows.count;
}

Examples read_examples(const DelimitedTable& table, std::size_t target,
                       std::span<const std::size_t> columns) {
  Examples examples{.rows = {columns.size()}};
  examples.rows.cells.reserve(table.row_count() * columns.size());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto cost = cell_cost(table, row, target);
    if (!cost) continue;
    examples.costs.push_back(*cost);
    add_row(table, row, columns, examples.rows);
  }
  if (examples.costs.empty())
    throw InputError(table.path(), 0, "no row has a value in column " + in_quotes(table.headings()[target]));
  return examples;
}

}  // namespace

Value cell_value(const DelimitedTable& table, std::size_t row, std::size_t column) {
  if (const auto number = table.number(row, column)) return Value::of_number(*number);
  const std::string_view cell = trimmed(table.cell(row, column));
  if (is_missing(cell)) return {};
  if (const auto seconds = duration_in(cell)) return Value::of_number(*seconds);
  if (is_unclear_number(cell))
    refuse(table, row, column, "is not a plain number; write it as in 1234.5, or leave the column out");
  return Value::of_category(cell);
}

std::optional<float> cell_cost(const DelimitedTable& table, std::size_t row, std::size_t column) {
  const Value value = cell_value(table, row, column);
  if (value.is_missing()) return std::nullopt;
  if (!value.is_number()) refuse(table, row, column, "is neither a number nor a duration");
  if (value.number < 0) refuse(table, row, column, "is negative, and so not a cost");
  return value.number;
}

TableProblem read_table_problem(const std::string& history, const std::string& queries,
                                const std::string& target, std::span<const std::string> ignored) {
  const DelimitedTable known(history, {.heading = target});
  const std::size_t target_column = known.column(target);
  std::vector<bool> left_out(known.headings().size());
  left_out[target_column] = true;
  for (const auto& name : ignored) left_out[known.column(name)] = true;
  const std::size_t first = std::ranges::find(left_out, false) - left_out.begin();
  if (first == left_out.size()) throw InputError(history, 0, "no column is left to predict from");

  const DelimitedTable asked(queries, {.heading = known.headings()[first]});
  std::vector<std::size_t> known_columns;
  std::vector<std::size_t> asked_columns;
  for (std::size_t column = 0; column < left_out.size(); ++column) {
    const auto match = asked.find_column(known.headings()[column]);
    // A column with no heading is a spreadsheet's row numbers.
    if (left_out[column] || !match || known.headings()[column].empty()) continue;
    known_columns.push_back(column);
    asked_columns.push_back(*match);
  }
  if (known_columns.empty())
    throw InputError(queries, 0,
                     fmt::format("no heading matches an attribute of {}, such as {}", history,
                                 in_quotes(known.headings()[first])));
  TableProblem problem{read_examples(known, target_column, known_columns), {asked_columns.size()}};
  for (std::size_t row = 0; row < asked.row_count(); ++row)
    add_row(asked, row, asked_columns, problem.queries);
  return problem;
}

}  // namespace weft
