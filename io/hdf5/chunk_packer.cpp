#include "io/hdf5/chunk_packer.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <stdexcept>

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

void ChunkPacker::pack(Column& column, std::size_t rows) {
  planes_.resize(column.width * rows);
  shuffle(column.cells, column.width, planes_);
  workspace_.resize(ISAL_DEF_LVL1_DEFAULT);
  // What does not shrink is stored, with a few bytes before each 64 KiB.
  stream_.resize(planes_.size() + planes_.size() / 1024 + 1024);
  isal_zstream deflater;
  isal_deflate_stateless_init(&deflater);
  deflater.level = 1;
  deflater.level_buf = workspace_.data();
  deflater.level_buf_size = workspace_.size();
  deflater.gzip_flag = IGZIP_ZLIB;
  deflater.end_of_stream = 1;
  deflater.next_in = reinterpret_cast<std::uint8_t*>(planes_.data());
  deflater.avail_in = planes_.size();
  deflater.next_out = stream_.data();
  deflater.avail_out = stream_.size();
  if (isal_deflate_stateless(&deflater) != COMP_OK) throw std::runtime_error("cannot compress a table");
  column.cells.assign(stream_.begin(), stream_.begin() + deflater.total_out);
}

}  // namespace weft
