#include "io/journal/captured_output.hpp"

#include <algorithm>

#include "io/journal/file.hpp"
#include "jobs/strings.hpp"

namespace weft {

std::string OutputReader::read(std::string_view host, const Captured& where, Stream stream) {
  constexpr std::size_t most_open = 64;
  std::string bytes(stream == Stream::out ? where.stdout_bytes : where.stderr_bytes, '\0');
  if (bytes.empty()) return bytes;
  auto file = files_.find(host);
  if (file == files_.end()) {
    if (files_.size() == most_open) files_.clear();
    file = files_.emplace(host, open_existing(folder_.output_file(host))).first;
  }
  const std::uint64_t offset = where.offset + (stream == Stream::out ? 0 : where.stdout_bytes);
  bytes.resize(file->second ? read_at(file->second, offset, bytes, "captured output") : 0);
  return bytes;
}

std::vector<std::string> OutputReader::last_error_lines(std::string_view host, Captured where,
                                                        std::size_t most) {
  constexpr std::uint32_t tail_bytes = 8192;
  constexpr std::size_t longest_character = 4;
  constexpr std::size_t widest_line = 400;
  const std::uint32_t skipped = where.stderr_bytes - std::min(where.stderr_bytes, tail_bytes);
  where.offset += skipped;
  where.stderr_bytes -= skipped;
  const std::string tail = read(host, where, Stream::err);

  std::string_view rest = tail;
  if (skipped != 0) rest.remove_prefix(character_start(rest, longest_character - 1));
  std::vector<std::string> lines;
  while (!rest.empty() && lines.size() < most) {
    const std::size_t start = rest.find_last_of("\r\n") + 1;
    const std::string_view line = rest.substr(start);
    if (!line.empty()) lines.emplace_back(line.substr(0, character_start(line, widest_line)));
    if (line.size() > widest_line) lines.back() += "...";
    rest = rest.substr(0, start == 0 ? 0 : start - 1);
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace weft
