// Prints what tasks wrote, for `weft logs`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/journal/captured_output.hpp"
#include "io/journal/replay.hpp"

namespace weft {

struct LogChoice {
  std::optional<std::string> pattern;
  std::vector<Stream> streams;
  bool failed_only = false;
  bool every_attempt = false;  // Not only each task's latest.
  bool headings = false;
};

class LogPrinter {
 public:
  // Throws InputError if the pattern matches no task.
  LogPrinter(Replay& replay, LogChoice choice, std::FILE* to);

  // The attempts that the replay has seen end, in the order of the job files.
  void print_ended();
  // What running attempts have written since the last call.
  void print_running(bool whole_lines);
  // Refreshes the replay, and prints the rest of each attempt that has ended since.
  void print_newly_ended();

 private:
  struct Ended {
    TaskRef task;
    AttemptRecord record;
    std::string host;
  };
  using StreamKey = std::tuple<std::uint64_t, std::uint32_t, Stream>;  // Task, attempt and stream.

  bool is_chosen(TaskRef task);
  void print(const Ended& ended, OutputReader& output);
  void print_live(const StartRecord& begun, const std::string& note, bool whole_lines);
  void write(const StreamKey& key, const std::string& note, std::string_view bytes);

  Replay& replay_;
  LogChoice choice_;
  std::FILE* to_;
  std::vector<std::uint64_t> chosen_;  // Sorted.
  std::size_t jobs_searched_ = 0;
  std::map<StreamKey, std::size_t> printed_;  // Bytes, of running attempts.
  std::optional<StreamKey> heading_;
  bool line_open_ = false;
};

}  // namespace weft
