// What the predictor learns from: rows of attributes, each with a cost. It never sees a column's name.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

namespace weft {

// One attribute of one row. Equal values have equal labels, and a number also has its size.
struct Value {
  float number = std::numeric_limits<float>::quiet_NaN();
  std::uint32_t label = 0;  // 0 if the value is missing.

  bool is_missing() const { return label == 0; }
  bool is_number() const { return !std::isnan(number); }

  static Value of_number(double number);
  // Case does not count. Missing if the text is empty.
  static Value of_category(std::string_view text);
  // A number if the text spells one, else a category.
  static Value of_text(std::string_view text);
  // A category, known only by a hash or a code.
  static Value of_code(std::uint64_t code);
};

struct Rows {
  std::size_t width = 0;
  std::size_t count = 0;
  std::vector<Value> cells;

  std::span<const Value> operator[](std::size_t row) const { return {cells.data() + row * width, width}; }
  void add(std::span<const Value> row) {
    cells.insert(cells.end(), row.begin(), row.end());
    ++count;
  }
};

// When a row was asked about, and when its cost became known, in any one unit.
struct Dates {
  double asked = 0;
  double known = 0;
};

struct Examples {
  Rows rows;
  std::vector<float> costs;  // Not negative.
  std::vector<Dates> dates;  // Oldest first; empty if the rows have no order in time.

  std::size_t size() const { return costs.size(); }
};

}  // namespace weft
