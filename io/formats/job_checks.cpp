#include "io/formats/job_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "io/formats/spelling.hpp"
#include "jobs/command.hpp"
#include "jobs/input_error.hpp"
#include "jobs/item.hpp"
#include "jobs/shell/simple_commands.hpp"
#include "jobs/strings.hpp"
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

std::string normal_path(const std::string& path) {
  const bool is_normal = path.find("/.") == std::string::npos && path.find("//") == std::string::npos;
  return is_normal ? path : std::filesystem::path(path).lexically_normal().string();
}

class OutputFiles {
 public:
  void add(const Job& job, TaskId task) {
    const Command command = expand_command(job, task);
    for (const bool is_stderr : {false, true}) {
      const std::string path = path_of(command, is_stderr);
      if (path.empty() || path == "/dev/null") continue;
      if (std::ranges::any_of(command.inputs, [&](const auto& input) { return normal_path(input) == path; }))
        refuse(job, task,
               fmt::format("the output of {} would empty its own input, {}", in_quotes(job.task_name(task)),
                           in_quotes(path)));
      add(path, {&job, task, is_stderr});
    }
  }

 private:
  // A path can be far longer than its item, so it is made again when its hash comes up, and not kept.
  struct Writer {
    const Job* job;
    TaskId task;
    bool is_stderr;
  };

  static std::string path_of(const Command& command, bool is_stderr) {
    return normal_path(is_stderr ? command.stderr_path : command.stdout_path);
  }

  void add(std::string_view path, const Writer& writer) {
    const Job& job = *writer.job;
    const TaskId task = writer.task;
    const auto earlier = index_.find_or_add(path, writers_.size(), [&](std::uint32_t at) {
      return path_of(expand_command(*writers_[at].job, writers_[at].task), writers_[at].is_stderr);
    });
    if (!earlier) return writers_.push_back(writer);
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

// The first {name} of a word that is no field. Braces in what may be code, as for awk, are left alone.
std::string_view unknown_field(std::string_view word, const Item& item) {
  if (word.find_first_of(" \t\n()\\$%\"'") != std::string_view::npos) return {};
  for (std::size_t at = 0; (at = word.find('{', at)) != std::string_view::npos;) {
    const auto found = item.placeholder_at(word, at);
    const std::string_view name = word.substr(at + 1, word.find_first_of("{}", at + 1) - at - 1);
    const bool is_name = !name.empty() && word.substr(at + 1 + name.size()).starts_with('}') &&
                         std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
                         std::ranges::all_of(name, is_name_letter);
    if (!found && is_name && !is_one_of(name, {"print", "next", "exit", "getline"})) return name;
    at += found ? found->length : 1;
  }
  return {};
}

void check_fields(const Job& job, TaskId task) {
  const Item item = Item::of(job, task);
  const Traits& traits = job.traits(task);
  Words words;
  for (const Text path : {traits.cwd, traits.stdout_path, traits.stderr_path})
    words.emplace_back(job.text(path));
  for (const Text list :
       {traits.env, traits.inputs, traits.kind == CommandKind::argv ? job.step(task).command : Text{}})
    std::ranges::transform(job.words(list), std::back_inserter(words),
                           [](auto word) { return std::string(word); });
  if (traits.kind == CommandKind::script && is_bourne_shell(job.words(traits.shell))) {
    const SimpleCommands script = split_commands(job.text(job.step(task).command));
    for (const Words& command : script.commands) words.insert(words.end(), command.begin(), command.end());
    words.insert(words.end(), script.written.begin(), script.written.end());
  }
  for (const std::string& word : words) {
    const std::string_view name = unknown_field(word, item);
    if (name.empty()) continue;
    const std::string as_text = fmt::format("; to keep the braces, write {{{{{}}}}}", name);
    refuse(job, task, "there is no field " + in_quotes(name) + suggestion(name, item.field_names, as_text));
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
    for (const Placeholder& found : item.placeholders_in(job.text(part))) {
      if (found.is_escaped || is_plain(found.value)) continue;
      refuse(job, task,
             fmt::format("this `shell` could read {} as code; take it from the variable {} instead",
                         in_quotes(found.value), item_variable(found.field)));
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
      if (!traits.field_names.empty()) check_fields(job, task);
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
