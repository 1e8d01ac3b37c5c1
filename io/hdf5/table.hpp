// Tables that are filled a row at a time and handed on in blocks of columns, so that memory stays flat.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "jobs/seconds.hpp"

namespace weft {

enum class CellType : std::uint8_t { real, int32, int64, flag, choice, text };

struct Column {
  const char* name;
  const char* unit = nullptr;
  std::span<const std::string_view> choices;  // Of an enum.
  // Of text, in bytes.
  std::size_t longest = 0;
  std::size_t mean_length = 0;

  CellType type = CellType::real;
  std::size_t width = 0;    // Of a cell. Text is then padded with NULs; with 0, each cell ends with one.
  std::vector<char> cells;  // Of the current block.
};

// Takes the blocks of one table: all have `block_rows` rows but the last, which may have none.
class TableSink {
 public:
  virtual ~TableSink() = default;
  virtual void write(std::span<const Column> columns, std::size_t rows, bool last) = 0;
};

class TableStore {
 public:
  virtual ~TableStore() = default;
  virtual std::unique_ptr<TableSink> add_table(const std::string& name) = 0;
};

inline constexpr std::size_t block_rows = 1 << 15;

// Gives the column its type and width.
void shape_column(Column& column, CellType type);
void put_text(Column& column, std::size_t row, std::string_view text);

template <class... Cells>
class Table {
 public:
  Table(TableStore& store, const std::string& name, std::vector<Column> columns)
      : sink_(store.add_table(name)), columns_(std::move(columns)) {
    assert(columns_.size() == sizeof...(Cells));
    Column* column = columns_.data();
    (shape_column(*column++, type_of<Cells>()), ...);
  }

  void add(const Cells&... cells) {
    if (rows_ == room_) make_room();
    Column* column = columns_.data();
    const std::size_t row = rows_++;
    (put(*column++, row, cells), ...);
  }

  void finish() { sink_->write(columns_, rows_, true); }

 private:
  template <class Cell>
  static constexpr CellType type_of() {
    if constexpr (std::is_same_v<Cell, std::string_view>) return CellType::text;
    if constexpr (std::is_same_v<Cell, std::int32_t>) return CellType::int32;
    if constexpr (std::is_same_v<Cell, std::int64_t>) return CellType::int64;
    if constexpr (std::is_same_v<Cell, bool>) return CellType::flag;
    return std::is_enum_v<Cell> ? CellType::choice : CellType::real;
  }

  static void put(Column& column, std::size_t row, std::string_view text) { put_text(column, row, text); }
  // Tables say "no time" with NaN alone.
  static void put(Column& column, std::size_t row, Seconds time) {
    put(column, row, (is_finite(time) ? time : unstated).count());
  }
  template <class Cell>
  static void put(Column& column, std::size_t row, Cell cell) {
    std::memcpy(&column.cells[row * sizeof cell], &cell, sizeof cell);
  }

  void make_room() {
    const bool full = rows_ == block_rows;
    if (full) {
      sink_->write(columns_, rows_, false);
      rows_ = 0;
    } else {
      room_ = room_ == 0 ? block_rows / 512 : 8 * room_;
    }
    for (Column& column : columns_) {
      if (full || column.width != 0) column.cells.resize(room_ * column.width);
    }
  }

  std::unique_ptr<TableSink> sink_;
  std::vector<Column> columns_;
  std::size_t rows_ = 0;
  std::size_t room_ = 0;
};

}  // namespace weft
