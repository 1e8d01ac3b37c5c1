// Numbers, durations, sizes and deadlines, as people write and read them.
// The parsers throw InputError with the cause alone: the caller knows the file and line, or the option.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "jobs/seconds.hpp"

namespace weft {

// The whole text as a finite number, or nothing.
std::optional<double> to_number(std::string_view text);

double parse_number(std::string_view text);
double parse_amount(std::string_view text);  // From 0 to 1e15.
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);
std::int64_t parse_millicpus(std::string_view text);  // Above zero.

// Slurm reads a bare number as minutes and others as seconds, so most places refuse one other than 0.
enum class BareNumber { refused, seconds };

// 90s, 1h30m, 250ms, H:M:S or D-H:M:S.
Seconds parse_duration(std::string_view text, BareNumber bare = BareNumber::refused);
Seconds parse_time_limit(std::string_view text);  // Above zero.
// 512M, 1.5G or 2GiB, in bytes. All units are powers of 1024.
std::int64_t parse_size(std::string_view text);

struct Deadline {
  Seconds after_arrival = never;
  Seconds unix_time = unstated;
  bool is_daily = false;  // A time of day, with no date.
};

Seconds unix_time_now();
// A duration; 2027-01-05T06:00, in local time unless it has a zone; or `at 06:00`, the next one after `now`.
Deadline parse_deadline(std::string_view text, BareNumber bare = BareNumber::refused,
                        Seconds now = unix_time_now());

// "250ms", "12.5s", "3m05s", "2h10m", "3d04h"; "never" for infinity, and "-" for no time at all.
std::string format_duration(Seconds time);
// "512B", "1.5G"; "unlimited".
std::string format_size(std::int64_t bytes);

}  // namespace weft
