// A workflow as its program described it. Every rank has one; rank 0 turns it into a job.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/job.hpp"
#include "src/library/weft/weft.hpp"

namespace weft {

// Tasks are numbered in the order that they were added, here and in the job.
struct TaskRange {
  std::uint32_t first = 0;
  std::uint32_t size = 0;
};

struct Outline {
  // The job's step of the same number.
  struct Stage {
    std::string name;
    Function function;
    Needs needs;
    TaskRange tasks;
    bool is_array = false;
  };
  struct Precedence {
    TaskRange earlier;
    TaskRange later;
  };

  std::string name;
  std::vector<Stage> stages;
  std::vector<Precedence> precedences;

  std::uint32_t task_count() const {
    return stages.empty() ? 0 : stages.back().tasks.first + stages.back().tasks.size;
  }
  // Equal on ranks that built the same tasks in the same order.
  std::uint64_t digest() const;
  // Throws InputError for a cycle, or two stages of one name.
  Job to_job(const JobTerms& terms) const;
};

}  // namespace weft
