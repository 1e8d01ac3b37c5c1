// Lets a parser report a cause, and its callers add the line and the file.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "jobs/input_error.hpp"

namespace weft {

// A fault at a line of the file being read. `in_file` adds the file's name.
struct LineError : std::runtime_error {
  LineError(std::size_t line, const std::string& cause) : std::runtime_error(cause), line(line) {}
  std::size_t line;
};

template <class Read>
auto in_file(std::string_view path, const Read& read) {
  try {
    return read();
  } catch (const LineError& error) {
    throw InputError(path, error.line, error.what());
  }
}

// Gives a line to the InputError of a parser that knows only the cause.
template <class Read>
auto at_line(std::size_t line, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw LineError(line, error.what());
  }
}

}  // namespace weft
