// Does the work of HDF5's shuffle and deflate filters outside the library, which would use one core and zlib.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "io/hdf5/table.hpp"

struct libdeflate_compressor;

namespace weft {

class ChunkPacker {
 public:
  ChunkPacker();

  // Turns the column's cells into a chunk of `rows` rows, of which they are the first.
  void pack(Column& column, std::size_t rows);

 private:
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
  std::vector<char> planes_;
};

}  // namespace weft
