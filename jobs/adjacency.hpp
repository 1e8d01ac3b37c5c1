// Turns a list of edges into the compressed rows and the levels that a Job stores.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jobs/job.hpp"

namespace weft {

struct Edge {
  TaskId parent;
  TaskId child;
};

struct Adjacency {
  std::vector<std::uint32_t> starts;  // One per row, and the end.
  std::vector<TaskId> tasks;
  std::vector<EdgeTerms> terms;  // Empty if every edge has the default.

  std::size_t row_count() const { return starts.size() - 1; }
  std::span<const TaskId> row(std::size_t index) const {
    return std::span(tasks).subspan(starts[index], starts[index + 1] - starts[index]);
  }
};

// Each task's children in rising order, with repeats merged. `terms` is empty, or one per edge.
Adjacency children_of(std::size_t task_count, std::span<const Edge> edges, std::span<const EdgeTerms> terms);
Adjacency reversed(const Adjacency& children);

// A row for each depth. Tasks on or below a cycle are left out.
Adjacency levels_of(const Adjacency& children, const Adjacency& parents);

// One cycle among the tasks that `levels` left out, each task a parent of the next.
std::vector<TaskId> find_cycle(const Adjacency& parents, const Adjacency& levels);

}  // namespace weft
