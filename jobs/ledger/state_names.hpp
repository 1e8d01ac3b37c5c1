// What states and kinds are called in the summary, in run.h5 and in reports, in the order of their numbers.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "jobs/records.hpp"

namespace weft {

inline constexpr auto outcome_names =
    std::to_array<std::string_view>({"done", "failed", "timeout", "evicted", "lost", "cancelled"});
inline constexpr auto task_state_names =
    std::to_array<std::string_view>({"pending", "done", "failed", "skipped", "cancelled"});
inline constexpr auto job_state_names =
    std::to_array<std::string_view>({"pending", "on_time", "late", "withdrawn", "failed"});
inline constexpr auto event_kind_names =
    std::to_array<std::string_view>({"resume", "death", "takeover", "withdrawal", "late", "eviction", "epoch",
                                     "stop", "rescan", "congestion"});

inline std::string_view name_of(Outcome outcome) { return outcome_names[static_cast<std::size_t>(outcome)]; }
inline std::string_view name_of(TaskState state) { return task_state_names[static_cast<std::size_t>(state)]; }
inline std::string_view name_of(JobState state) { return job_state_names[static_cast<std::size_t>(state)]; }
inline std::string_view name_of(Role role) { return role == Role::controller ? "controller" : "worker"; }
inline std::string_view name_of(EventKind kind) {
  const auto number = static_cast<std::size_t>(kind);
  return number < event_kind_names.size() ? event_kind_names[number] : "other";
}

}  // namespace weft
