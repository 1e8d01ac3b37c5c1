// Does the work of HDF5's shuffle and deflate filters outside the library, which would use one core and zlib.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "io/hdf5/table.hpp"

namespace weft {

class ChunkPacker {
 public:
  // Turns the column's cells into a chunk of `rows` rows, of which they are the first.
  void pack(Column& column, std::size_t rows);

 private:
  std::vector<char> planes_;
  std::vector<std::uint8_t> workspace_;
  std::vector<std::uint8_t> stream_;
};

}  // namespace weft
