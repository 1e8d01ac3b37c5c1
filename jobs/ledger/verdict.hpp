// The rules by which a success of an earlier launch stands or falls.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jobs/ledger/ledger.hpp"
#include "jobs/ledger/standing.hpp"

namespace weft {

// How a job's tasks stand at the end of `launch`. Complete them with `note_attempt`.
std::vector<Standing> standings_after(const Ledger& ledger, JobId job, const Inheritance& inherited,
                                      std::uint32_t launch);
void note_attempt(Standing& standing, const AttemptRecord& attempt);

// From `launch` on the task is to run, and its earlier attempts are superseded.
void outdate(Standing& standing, RunReason reason, std::uint32_t launch);
// Counts the task as done on the word of a rescue file, unless some launch has known it.
void rescue(Standing& standing, std::uint32_t launch);

// Settles what `launch` runs. A task that no launch has known has a default Standing. With `read_files`, the
// scripts and inputs of tasks that have run are compared with their stamps.
void pass_verdict(const Job& job, std::span<Standing> standings, std::span<const TaskId> forced,
                  std::uint32_t launch, bool read_files);

}  // namespace weft
