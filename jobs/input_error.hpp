// The one error for bad usage or input: the program prints it and exits with status 2.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weft {

class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}

  // Reads "file:line: cause". Line 0 stands for the whole file.
  InputError(std::string_view file, std::size_t line, std::string_view cause)
      : std::runtime_error(std::string(file) + (line != 0 ? ":" + std::to_string(line) : "") + ": " +
                           std::string(cause)) {}
};

}  // namespace weft
