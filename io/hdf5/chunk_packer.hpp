// Does the work of HDF5's shuffle and deflate filters outside the library, which would use one core and zlib.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weft {

// `cells` fills the first of the chunk's `rows`. May be called from several OS threads at once.
std::vector<char> pack_chunk(std::span<const char> cells, std::size_t width, std::size_t rows);

}  // namespace weft
