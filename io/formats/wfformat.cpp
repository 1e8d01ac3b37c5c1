// WfFormat 1.0 to 1.5. The keys that a file has tell its version, and those not needed here are ignored.
#include <algorithm>
#include <cmath>

#include "io/formats/document/node.hpp"
#include "io/formats/source.hpp"
#include "jobs/paths.hpp"
#include "jobs/strings.hpp"
#include "jobs/text_index.hpp"

namespace weft {
namespace {

std::optional<double> amount_of(const Node& task, std::string_view key) {
  const Node* value = task.find(key);
  if (value == nullptr) return std::nullopt;
  const auto amount = to_number(value->text(key));
  if (!amount || *amount < 0 || *amount > 1e15)
    value->fail(std::string(key) + ": " + in_quotes(value->text(key)) + " is not a number from 0 to 1e15");
  return amount;
}

std::optional<double> amount_of(const Node& task, std::string_view key, std::string_view older_key,
                                double older_unit = 1) {
  if (const auto amount = amount_of(task, key)) return amount;
  const auto older = amount_of(task, older_key);
  return older ? std::optional(*older * older_unit) : std::nullopt;
}

const Node& required(const Node& map, std::string_view key) {
  const Node* value = map.find(key);
  if (value == nullptr) map.fail("the key " + in_quotes(key) + " is missing here");
  return *value;
}

// Nextflow's `program` is a whole script, but there the name is the process.
std::string_view type_of(const Node& task, const Node& execution) {
  if (const Node* category = task.find("category")) return category->text("category");
  const Node* command = execution.find("command");
  if (const Node* program = command != nullptr ? command->find("program") : nullptr) {
    const std::string_view text = program->text("program");
    if (!text.empty() && std::ranges::none_of(text, is_blank)) return file_name(text);
  }
  const std::string_view name = task.find("name") != nullptr ? task.find("name")->text("name") : "task";
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.ends_with("_ID") ? stem.substr(0, stem.size() - 3) : name;
}

class Workflow {
 public:
  Workflow(const Source& source, const Node& workflow) : source_(source), builder_(source.name, source.path) {
    const Node* specification = workflow.find("specification");
    const bool says_jobs = specification == nullptr && workflow.find("jobs") != nullptr;
    const Node& list =
        required(specification != nullptr ? *specification : workflow, says_jobs ? "jobs" : "tasks");
    tasks_ = list.list("tasks");
    if (tasks_.empty()) list.fail("the workflow has no tasks");
    source.allowance.spend_tasks(tasks_.size(), list.line());
    for (const Node& task : tasks_) declare(task, specification != nullptr ? "id" : "name");
    const Node* execution = workflow.find("execution");
    if (specification == nullptr || execution == nullptr) return;
    for (const Node& task : required(*execution, "tasks").list("tasks"))
      executions_[named(required(task, "id"))] = &task;
  }

  Job build() && {
    for (std::size_t at = 0; at < tasks_.size(); ++at) {
      add_task(tasks_[at], *executions_[at], names_[at]);
      for (const Node& parent : relatives(tasks_[at], "parents"))
        builder_.add_edge(named(parent), TaskId(at));
      for (const Node& child : relatives(tasks_[at], "children")) builder_.add_edge(TaskId(at), named(child));
    }
    return std::move(builder_).finish(source_.default_terms());
  }

 private:
  static std::span<const Node> relatives(const Node& task, std::string_view key) {
    const Node* list = task.find(key);
    return list != nullptr ? list->list(key) : std::span<const Node>();
  }

  auto name_of() const {
    return [this](std::uint32_t at) { return names_[at]; };
  }

  void declare(const Node& task, std::string_view key) {
    const std::string_view name = required(task, key).text(key);
    if (index_.find_or_add(name, names_.size(), name_of()))
      task.fail("two tasks are named " + in_quotes(name));
    names_.push_back(name);
    executions_.push_back(&task);
  }

  TaskId named(const Node& node) const {
    const auto found = index_.find(node.text("a task's name"), name_of());
    if (!found) node.fail("no task is named " + in_quotes(node.text("")));
    return TaskId(*found);
  }

  void add_task(const Node& task, const Node& execution, std::string_view name) {
    Traits traits = source_.default_traits(builder_);
    traits.type = builder_.intern(type_of(task, execution));
    if (const auto cores = amount_of(execution, "coreCount", "cores"); cores && *cores >= 0.001)
      traits.tokens.millicpus = std::llround(std::min(*cores, 1e6) * millicpus_per_cpu);
    if (const auto bytes = amount_of(execution, "memoryInBytes", "memory", 1000))
      traits.tokens.memory_bytes = std::llround(*bytes);
    const auto seconds = amount_of(execution, "runtimeInSeconds", "runtime");
    builder_.add_task({builder_.add_step({.work = seconds ? Seconds(*seconds) : unstated,
                                          .name = builder_.store(name),
                                          .traits = builder_.add_traits(traits),
                                          .line = static_cast<std::uint32_t>(task.line())})});
  }

  const Source& source_;
  JobBuilder builder_;
  std::span<const Node> tasks_;
  std::vector<const Node*> executions_;  // Before 1.5, the tasks themselves.
  std::vector<std::string_view> names_;
  TextIndex index_;
};

}  // namespace

Job read_wfformat(const Source& source, const Node& root) {
  source.require_simulation("a recorded workflow");
  return Workflow(source, required(root, "workflow")).build();
}

}  // namespace weft
