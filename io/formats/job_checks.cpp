#include "io/formats/job_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "io/formats/text_file.hpp"
#include "jobs/command.hpp"
#include "jobs/input_error.hpp"
#include "jobs/item.hpp"
#include "jobs/text_index.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse(const Job& job, TaskId task, const std::string& cause) {
  throw InputError(job.file(), job.step(task).line, cause);
}

std::string place_of(const Job& job, TaskId task) {
  return fmt::format("{}:{}", job.file(), job.step(task).line);
}

void check_names(std::span<const Job> jobs) {
  TextIndex index;
  for (std::uint32_t at = 0; at < jobs.size(); ++at) {
    const auto earlier =
        index.find_or_add(jobs[at].name(), at, [&](std::uint32_t job) { return jobs[job].name(); });
    if (!earlier) continue;
    refuse(jobs[at], TaskId(0),
           fmt::format("two jobs are named {}; the other has its first task at {}",
                       in_quotes(jobs[at].name()), place_of(jobs[*earlier], TaskId(0))));
  }
}

class OutputFiles {
 public:
  void add(const Job& job, TaskId task) {
    const Command command = expand_command(job, task);
    for (const std::string& written : {command.stdout_path, command.stderr_path}) {
      if (written.empty()) continue;
      const bool is_normal =
          written.find("/.") == std::string::npos && written.find("//") == std::string::npos;
      add(is_normal ? written : std::filesystem::path(written).lexically_normal().string(), job, task);
    }
  }

 private:
  struct Writer {
    std::string path;
    const Job* job;
    TaskId task;
  };

  void add(std::string path, const Job& job, TaskId task) {
    if (path == "/dev/null") return;
    const auto path_of = [&](std::uint32_t at) { return std::string_view(writers_[at].path); };
    const auto earlier = index_.find_or_add(std::string_view(path), writers_.size(), path_of);
    if (!earlier) return writers_.push_back({std::move(path), &job, task});
    const Writer& other = writers_[*earlier];
    if (other.job == &job && other.task == task) return;
    refuse(job, task,
           fmt::format("the tasks {} and {} ({}) would both write {}", in_quotes(job.task_name(task)),
                       in_quotes(other.job->task_name(other.task)), place_of(*other.job, other.task),
                       in_quotes(path)));
  }

  std::vector<Writer> writers_;
  TextIndex index_;
};

// Other text in braces is left alone, for awk and its like.
void check_field_case(const Job& job, TaskId task) {
  const Item item = Item::of(job, task);
  const Traits& traits = job.traits(task);
  for (const Text part : {job.step(task).command, traits.setup, traits.env, traits.cwd, traits.stdout_path,
                          traits.stderr_path, traits.inputs}) {
    const std::string_view text = job.text(part);
    for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{', open + 1)) {
      const std::size_t close = text.find_first_of("{}", open + 1);
      if (close == std::string_view::npos || text[close] != '}' || text.substr(0, open).ends_with('$'))
        continue;
      const std::string_view name = text.substr(open + 1, close - open - 1);
      const auto field = std::ranges::find(item.field_names, lower_case(name), lower_case);
      if (field != item.field_names.end() && std::ranges::count(item.field_names, name) == 0)
        refuse(job, task, fmt::format("there is no field {{{}}}; did you mean {{{}}}?", name, *field));
    }
  }
}

bool is_plain(std::string_view value) {
  return std::ranges::all_of(value, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter >= 0x80 ||
           std::string_view("_-+.,/=:").find(letter) != std::string_view::npos;
  });
}

void check_plain_items(const Job& job, TaskId task) {
  const Item item = Item::of(job, task);
  for (const Text part : {job.step(task).command, job.traits(task).setup}) {
    const std::string_view text = job.text(part);
    for (std::size_t at = 0; at < text.size();) {
      const auto found = item.placeholder_at(text, at);
      at += found ? found->length : 1;
      if (!found || found->is_escaped || is_plain(found->value)) continue;
      refuse(job, task,
             fmt::format("this `shell` could read {} as code; take it from the variable {} instead",
                         in_quotes(found->value), item_variable(found->field)));
    }
  }
}

void check_tasks(const Job& job, OutputFiles& outputs) {
  bool is_foreign = false;
  for (std::uint32_t at = 0; at < job.task_count(); ++at) {
    const TaskId task(at);
    const Traits& traits = job.traits(task);
    if (!traits.stdout_path.empty() || !traits.stderr_path.empty()) outputs.add(job, task);
    if (job.step(task).has_items == 0) continue;
    if (at == 0 || job.row(task).step != job.row(TaskId(at - 1)).step) {
      if (!traits.field_names.empty()) check_field_case(job, task);
      is_foreign = (traits.kind == CommandKind::script || !traits.setup.empty()) &&
                   !is_bourne_shell(job.words(traits.shell));
    }
    if (is_foreign) check_plain_items(job, task);
  }
}

}  // namespace

void check_jobs(std::span<const Job> jobs) {
  check_names(jobs);
  OutputFiles outputs;
  for (const Job& job : jobs) check_tasks(job, outputs);
}

}  // namespace weft
