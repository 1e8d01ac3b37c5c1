#include "jobs/adjacency.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace weft {
namespace {

// A stable counting sort. `each_edge(visit)` calls visit(row, task, position in `terms`).
template <class EachEdge>
Adjacency gather_rows(std::size_t rows, std::size_t edges, std::span<const EdgeTerms> terms,
                      const EachEdge& each_edge) {
  Adjacency result{std::vector<std::uint32_t>(rows + 2), std::vector<TaskId>(edges),
                   std::vector<EdgeTerms>(terms.size())};
  each_edge([&](TaskId row, TaskId, std::size_t) { ++result.starts[row + 2]; });
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  each_edge([&](TaskId row, TaskId task, std::size_t position) {
    const std::uint32_t at = result.starts[row + 1]++;
    result.tasks[at] = task;
    if (!terms.empty()) result.terms[at] = terms[position];
  });
  result.starts.pop_back();
  return result;
}

bool strictly_rising(const Adjacency& rows) {
  for (std::size_t index = 0; index < rows.row_count(); ++index) {
    const auto row = rows.row(index);
    if (std::adjacent_find(row.begin(), row.end(), std::greater_equal<std::uint32_t>()) != row.end())
      return false;
  }
  return true;
}

EdgeTerms stricter(const EdgeTerms& a, const EdgeTerms& b) {
  return {Seconds(std::fmax(a.transfer.count(), b.transfer.count())), a.any & b.any};
}

void merge_repeats(Adjacency& rows) {
  const bool has_terms = !rows.terms.empty();
  std::uint32_t kept = 0;
  for (std::uint32_t index = 0, at = 0; index < rows.row_count(); ++index) {
    rows.starts[index] = kept;
    for (; at < rows.starts[index + 1]; ++at) {
      if (kept > rows.starts[index] && rows.tasks[kept - 1] == rows.tasks[at]) {
        if (has_terms) rows.terms[kept - 1] = stricter(rows.terms[kept - 1], rows.terms[at]);
        continue;
      }
      if (has_terms) rows.terms[kept] = rows.terms[at];
      rows.tasks[kept++] = rows.tasks[at];
    }
  }
  rows.starts.back() = kept;
  rows.tasks.resize(kept);
  if (has_terms) rows.terms.resize(kept);
}

}  // namespace

Adjacency children_of(std::size_t task_count, std::span<const Edge> edges, std::span<const EdgeTerms> terms) {
  Adjacency children = gather_rows(task_count, edges.size(), terms, [&](const auto& visit) {
    for (std::size_t at = 0; at < edges.size(); ++at) visit(edges[at].parent, edges[at].child, at);
  });
  if (strictly_rising(children)) return children;
  children = reversed(children);  // Reversing twice sorts every row, in linear time.
  children = reversed(children);
  merge_repeats(children);
  return children;
}

Adjacency reversed(const Adjacency& children) {
  return gather_rows(children.row_count(), children.tasks.size(), children.terms, [&](const auto& visit) {
    for (std::size_t row = 0; row < children.row_count(); ++row) {
      for (std::size_t at = children.starts[row]; at < children.starts[row + 1]; ++at)
        visit(children.tasks[at], TaskId(row), at);
    }
  });
}

Adjacency levels_of(const Adjacency& children, const Adjacency& parents) {
  Adjacency levels{{0}};
  levels.tasks.reserve(parents.row_count());
  std::vector<std::uint32_t> waiting(parents.row_count());
  for (std::size_t task = 0; task < waiting.size(); ++task) {
    waiting[task] = parents.row(task).size();
    if (waiting[task] == 0) levels.tasks.emplace_back(task);
  }
  for (std::size_t at = 0; at < levels.tasks.size();) {
    levels.starts.push_back(levels.tasks.size());
    for (; at < levels.starts.back(); ++at) {
      for (const TaskId child : children.row(levels.tasks[at])) {
        if (--waiting[child] == 0) levels.tasks.push_back(child);
      }
    }
  }
  return levels;
}

std::vector<TaskId> find_cycle(const Adjacency& parents, const Adjacency& levels) {
  enum class Mark : std::uint8_t { stuck, ordered, walked };
  std::vector<Mark> marks(parents.row_count(), Mark::stuck);
  for (const TaskId task : levels.tasks) marks[task] = Mark::ordered;
  // A stuck task has a stuck parent, so a walk upward must meet itself.
  std::vector<TaskId> walk;
  TaskId task(std::find(marks.begin(), marks.end(), Mark::stuck) - marks.begin());
  while (marks[task] != Mark::walked) {
    marks[task] = Mark::walked;
    walk.push_back(task);
    const auto row = parents.row(task);
    task = *std::find_if(row.begin(), row.end(), [&](TaskId up) { return marks[up] != Mark::ordered; });
  }
  walk.erase(walk.begin(), std::find(walk.begin(), walk.end(), task));
  std::reverse(walk.begin() + 1, walk.end());
  return walk;
}

}  // namespace weft
