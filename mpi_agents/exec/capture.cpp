#include "mpi_agents/exec/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace weft {
namespace {

constexpr std::size_t most_unpublished_bytes = 256 << 10;

}  // namespace

Capture::Capture(std::function<std::string()> live_path) : live_path_(std::move(live_path)) {
  std::array<int, 2> ends{};
  or_throw(pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK), "cannot make a pipe");
  reading_ = Descriptor(ends[0]);
  writing_ = Descriptor(ends[1]);
}

int Capture::writing_end() const {
  fcntl(writing_.get(), F_SETFL, 0);
  return writing_.get();
}

bool Capture::pump() {
  std::array<char, 64 << 10> buffer;
  const ssize_t size = read(reading_.get(), buffer.data(), buffer.size());
  if (size > 0) add({buffer.data(), static_cast<std::size_t>(size)});
  return size == std::ssize(buffer);
}

void Capture::add(std::string_view bytes) {
  if (bytes.empty()) return;
  in_line_ = bytes.back() != '\n';
  const std::size_t for_head = std::min(bytes.size(), captured_head_bytes - head_bytes_);
  unpublished_ += bytes.substr(0, for_head);
  head_bytes_ += for_head;
  if (tail_.size() > 3 * captured_tail_bytes) tail_.erase(0, tail_.size() - captured_tail_bytes);
  tail_ += bytes.substr(for_head);
  bytes_past_head_ += bytes.size() - for_head;
  if (unpublished_.size() > most_unpublished_bytes) publish();
}

void Capture::add_line(std::string_view line) { add(fmt::format("{}{}\n", in_line_ ? "\n" : "", line)); }

void Capture::publish() {
  if (unpublished_.empty()) return;
  const bool is_new = published_path_.empty();
  if (is_new) published_path_ = live_path_();
  // Closing it each time shows the bytes to other hosts of an NFS mount.
  write_all(open_file(published_path_, O_WRONLY | O_CREAT | (is_new ? O_TRUNC : O_APPEND)), unpublished_,
            published_path_);
  unpublished_.clear();
}

std::string Capture::contents() const {
  std::string all;
  if (!published_path_.empty()) all = read_all(open_file(published_path_, O_RDONLY), published_path_);
  all += unpublished_;
  const std::size_t kept = std::min(tail_.size(), captured_tail_bytes);
  if (bytes_past_head_ > kept) {
    all += fmt::format(
        "\n[weft: output truncated, {} bytes left out; give the task `stdout` and `stderr` files to keep "
        "all]\n",
        bytes_past_head_ - kept);
  }
  all.append(tail_, tail_.size() - kept);
  return all;
}

void Capture::clear() {
  if (!published_path_.empty()) unlink(published_path_.c_str());
  published_path_.clear();
  unpublished_.clear();
  std::string().swap(tail_);
  head_bytes_ = bytes_past_head_ = 0;
  in_line_ = false;
}

}  // namespace weft
