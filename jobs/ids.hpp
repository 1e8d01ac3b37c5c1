// Numbers that name things. Each converts to an index, but never to another kind of id.
#pragma once

#include <cstdint>

namespace weft {

template <class Tag>
struct Id {
  std::uint32_t value = 0;

  constexpr Id() = default;
  constexpr explicit Id(std::uint64_t number) : value(static_cast<std::uint32_t>(number)) {}
  constexpr operator std::uint32_t() const { return value; }
};

using JobId = Id<struct JobTag>;      // Position among the jobs of a launch; submitted jobs are appended.
using TaskId = Id<struct TaskTag>;    // Position in its job, in file order.
using AgentId = Id<struct AgentTag>;  // The MPI rank.
using RegionId = Id<struct RegionTag>;

// One membership and one posting of the board. Counts from 1 in each launch.
using Epoch = std::uint32_t;

struct TaskRef {
  JobId job;
  TaskId task;

  constexpr std::uint64_t packed() const { return std::uint64_t{job} << 32 | task; }
  static constexpr TaskRef unpack(std::uint64_t word) { return {JobId(word >> 32), TaskId(word)}; }
  friend constexpr bool operator==(TaskRef a, TaskRef b) { return a.packed() == b.packed(); }
};

}  // namespace weft
