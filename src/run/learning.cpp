#include "src/run/learning.hpp"

namespace weft {

struct Learning::State {
  HistoryChoice choice;
};

Learning::Learning(HistoryChoice choice) : state_(new State{std::move(choice)}) {}
Learning::~Learning() = default;

void Learning::observe(const Job&, const AttemptRecord&, AgentId, const Resource&, bool) {}

Forecast Learning::forecast(std::span<const Job> jobs, std::span<const JobProgress>, const Cluster&) {
  Forecast result;
  for (const Job& job : jobs) {
    auto& estimates = result.tasks.emplace_back(job.task_count());
    for (std::uint32_t task = 0; task < job.task_count(); ++task) {
      const Seconds work = job.is_join(TaskId(task)) ? Seconds(0) : job.step(TaskId(task)).work;
      if (is_stated(work)) estimates[task] = {work, 0, true};
    }
  }
  return result;
}

bool Learning::worth_reposting() { return false; }
Seconds Learning::work_left() const { return unstated; }
void Learning::save() {}

}  // namespace weft
