// Collects one stream of a slot's tasks in bounded memory and disk. It is a pipe rather than a file, because
// `echo > /dev/stderr` would empty a file; and it is kept from task to task, because making one is slow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "jobs/descriptor.hpp"

namespace weft {

// Of one stream of one attempt, this much is kept.
inline constexpr std::size_t captured_head_bytes = 15 << 20;
inline constexpr std::size_t captured_tail_bytes = 1 << 20;

// Methods throw std::system_error if the live file cannot be written.
class Capture {
 public:
  // `live_path` names the present attempt's live file, and makes its folder.
  explicit Capture(std::function<std::string()> live_path);

  int reading_end() const { return reading_.get(); }
  // For a new task, whatever flags the last one set.
  int writing_end() const;

  // Reads once. True if there may be more.
  bool pump();
  void add(std::string_view bytes);
  // As a line of its own.
  void add_line(std::string_view line);

  bool empty() const { return head_bytes_ == 0; }
  bool has_unpublished() const { return !unpublished_.empty(); }
  // Moves the head so far to the live file.
  void publish();

  // All that is kept, with a line where something was left out.
  std::string contents() const;
  // Forgets the attempt, and removes its live file.
  void clear();

 private:
  Descriptor reading_, writing_;
  std::function<std::string()> live_path_;
  std::string published_path_;
  std::string unpublished_;
  std::size_t head_bytes_ = 0;
  std::string tail_;
  std::uint64_t bytes_past_head_ = 0;
  bool in_line_ = false;
};

}  // namespace weft
