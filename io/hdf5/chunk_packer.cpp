#include "io/hdf5/chunk_packer.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace weft {
namespace {

// Byte b of every cell goes to plane b. Most planes are then nearly constant.
template <std::size_t Width>
void shuffle_numbers(const char* __restrict cells, std::size_t count, char* __restrict planes,
                     std::size_t rows) {
#pragma omp simd
  for (std::size_t row = 0; row < count; ++row) {
#pragma GCC unroll 8
    for (std::size_t byte = 0; byte < Width; ++byte) planes[byte * rows + row] = cells[row * Width + byte];
  }
}

void shuffle(std::span<const char> cells, std::size_t width, std::span<char> planes) {
  const std::size_t count = cells.size() / width;
  const std::size_t rows = planes.size() / width;
  if (count < rows) std::ranges::fill(planes, '\0');
  if (width == 8) return shuffle_numbers<8>(cells.data(), count, planes.data(), rows);
  if (width == 4) return shuffle_numbers<4>(cells.data(), count, planes.data(), rows);
  for (std::size_t byte = 0; byte < width; ++byte) {
    for (std::size_t row = 0; row < count; ++row) planes[byte * rows + row] = cells[row * width + byte];
  }
}

}  // namespace

std::vector<char> pack_chunk(std::span<const char> cells, std::size_t width, std::size_t rows) {
  using Compressor = std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)>;
  thread_local const Compressor compressor(libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  thread_local std::vector<char> planes;
  thread_local std::vector<char> packed;
  if (!compressor) throw std::bad_alloc();

  const std::size_t bytes = width * rows;
  planes.resize(std::max(planes.size(), bytes));
  packed.resize(std::max(packed.size(), libdeflate_zlib_compress_bound(compressor.get(), bytes)));
  shuffle(cells, width, std::span(planes).first(bytes));
  const std::size_t size =
      libdeflate_zlib_compress(compressor.get(), planes.data(), bytes, packed.data(), packed.size());
  return {packed.data(), packed.data() + size};
}

}  // namespace weft
