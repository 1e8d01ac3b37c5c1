#include "io/hdf5/chunk_packer.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <bitset>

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

// The low bytes of measured times are noise, on which deflate would spend most of its time for nothing.
bool is_noise(std::span<const char> plane) {
  constexpr std::size_t samples = 256;
  if (plane.size() < 4 * samples) return false;
  std::bitset<256> seen;
  for (const char byte : plane.subspan(plane.size() / 2, samples)) seen.set(static_cast<unsigned char>(byte));
  return seen.count() > samples / 2;
}

// A deflate block that is not the last, and holds its bytes as they are (RFC 1951, 3.2.4).
void append_stored(std::vector<char>& stream, std::span<const char> bytes) {
  const std::size_t size = bytes.size();
  for (const std::size_t byte : {0UL, size, size >> 8, ~size, ~size >> 8})
    stream.push_back(static_cast<char>(byte));
  stream.insert(stream.end(), bytes.begin(), bytes.end());
}

}  // namespace

ChunkPacker::ChunkPacker() : compressor_(libdeflate_alloc_compressor(1), libdeflate_free_compressor) {
  if (!compressor_) throw std::bad_alloc();
}

// Makes a zlib stream (RFC 1950): two bytes of header, deflate blocks, and a big-endian Adler-32.
void ChunkPacker::pack(Column& column, std::size_t rows) {
  static_assert(block_rows <= 0xFFFF, "a plane must fit in a stored block");
  planes_.resize(column.width * rows);
  shuffle(column.cells, column.width, planes_);
  std::vector<char>& stream = column.cells = {'\x78', '\x01'};
  std::span<const char> rest = planes_;
  for (; column.type == CellType::real && rest.size() > rows && is_noise(rest.first(rows));
       rest = rest.subspan(rows)) {
    append_stored(stream, rest.first(rows));
  }
  const std::size_t at = stream.size();
  stream.resize(at + libdeflate_deflate_compress_bound(compressor_.get(), rest.size()));
  stream.resize(at + libdeflate_deflate_compress(compressor_.get(), rest.data(), rest.size(), &stream[at],
                                                 stream.size() - at));
  const std::uint32_t sum = libdeflate_adler32(1, planes_.data(), planes_.size());
  for (const int shift : {24, 16, 8, 0}) stream.push_back(static_cast<char>(sum >> shift));
}

}  // namespace weft
