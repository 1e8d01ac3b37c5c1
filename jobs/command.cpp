#include "jobs/command.hpp"

#include <algorithm>

#include "jobs/paths.hpp"
#include "jobs/shell/item_references.hpp"
#include "jobs/shell/scripts.hpp"
#include "jobs/shell/simple_commands.hpp"

namespace weft {
namespace {

// Parts the base folder from one that holds the item, which may turn out to be absolute.
constexpr std::string_view cwd_mark = "/./";

// Fills one task's command, after its folder and environment.
class ArgvMaker {
 public:
  ArgvMaker(const Job& job, TaskId task, const Item& item, const Environment& environment, Command& command)
      : job_(job),
        traits_(job.traits(task)),
        item_(item),
        environment_(environment),
        command_(command),
        text_(job.text(job.step(task).command)),
        setup_(job.text(traits_.setup)) {}

  void from_words() {
    const auto written = split_words(text_);
    Words words(written.begin(), written.end());
    const auto script = shell_text_position(words);
    for (std::size_t at = 0; at < words.size(); ++at)
      words[at] = at == script && !is_only_item(written[at], item_) ? script_in_argv(written[at])
                                                                    : item_.fill(written[at]);
    note_scripts(words, command_);
    if (setup_.empty()) {
      command_.argv = std::move(words);
      return;
    }
    std::string line;
    for (const auto& word : words) line += shell_quoted(word) + " ";
    run_in_shell({}, line);
  }

  void from_script() {
    if (is_bourne_shell(job_.words(traits_.shell))) {
      SimpleCommands simple = split_commands(text_, item_, environment_);
      note_scripts(simple, command_);
      if (simple.is_plain && setup_.empty() && traits_.shell.empty() &&
          same_without_shell(simple.commands.front(), environment_) &&
          !(item_.exists && shell_text_position(simple.commands.front()))) {
        command_.argv = std::move(simple.commands.front());
        return;
      }
    }
    run_in_shell(text_, {});
  }

 private:
  std::string script_in_argv(std::string_view script) {
    note_scripts(split_commands(script, item_, environment_), command_);
    return with_item_assignments(script, item_);
  }

  void run_in_shell(std::string_view script, std::string_view finished_line) {
    std::string whole =
        setup_.empty() ? std::string(script) : std::string(setup_).append("\n").append(script);
    Words& argv = command_.argv;
    if (!is_bourne_shell(job_.words(traits_.shell))) {
      whole = item_.fill(whole);
    } else {
      if (!setup_.empty()) note_scripts(split_commands(setup_, item_, environment_), command_);
      const bool has_variables =
          traits_.shell.empty() && std::ranges::none_of(item_.placeholders_in(whole), &Placeholder::is_part);
      whole = has_variables ? with_item_references(whole, item_) : with_item_assignments(whole, item_);
    }
    for (const auto word : job_.words(traits_.shell)) argv.push_back(item_.fill(word));
    if (argv.empty()) {
      argv.emplace_back("/bin/bash");
      if (traits_.kind != CommandKind::line) argv.insert(argv.end(), {"-e", "-o", "pipefail"});
      argv.emplace_back("-c");
    }
    // Else the shell would take text that starts with a dash for its own options.
    if (whole.starts_with('-') || whole.starts_with('+')) whole.insert(0, " ");
    argv.push_back(whole.append(finished_line));
  }

  const Job& job_;
  const Traits& traits_;
  const Item& item_;
  const Environment& environment_;
  Command& command_;
  std::string_view text_;
  std::string_view setup_;
};

}  // namespace

Command expand_command(const Job& job, TaskId task, std::span<const std::string> inherited) {
  const Traits& traits = job.traits(task);
  const Item item = Item::of(job, task);
  Command command;
  command.cwd = expand_cwd(job.text(traits.cwd), item);
  const auto path = [&](std::string_view written) {
    return written.empty() ? std::string() : path_from(command.cwd, item.fill(written));
  };
  command.stdout_path = path(job.text(traits.stdout_path));
  command.stderr_path = path(job.text(traits.stderr_path));
  for (const auto input : job.words(traits.inputs)) {
    // An empty cell of a sheet names no file.
    if (const auto filled = item.fill(input); !filled.empty())
      command.inputs.push_back(path_from(command.cwd, filled));
  }
  for (const auto variable : job.words(traits.env)) command.env.push_back(item.fill(variable));
  for (std::size_t field = 0; field < item.fields.size(); ++field)
    command.env.push_back(item_variable(item.field_names[field]).append("=").append(item.fields[field]));
  const Environment environment{command.env, inherited};
  command.path = environment.value("PATH");

  ArgvMaker maker(job, task, item, environment, command);
  if (is_shell_text(traits.kind)) maker.from_script();
  if (traits.kind == CommandKind::argv || traits.kind == CommandKind::pmc) maker.from_words();
  return command;
}

std::string expand_cwd(std::string_view stored, const Item& item) {
  const std::size_t mark = stored.find(cwd_mark);
  if (mark == std::string_view::npos) return std::string(stored);
  return path_from(stored.substr(0, std::max<std::size_t>(mark, 1)),
                   item.fill(stored.substr(mark + cwd_mark.size())));
}

std::string stored_cwd(std::string_view base, std::string_view written) {
  if (written.empty()) return std::string(base);
  if (written.find('{') == std::string_view::npos) return path_from(base, written);
  return std::string(base).append(cwd_mark).append(written);
}

bool is_command_line(std::string_view program) {
  const std::size_t space = program.find(' ');
  return space != std::string_view::npos && space < program.find_first_of("/{");
}

bool is_bourne_shell(std::span<const std::string_view> shell) {
  return shell.empty() || std::ranges::any_of(shell, is_posix_shell);
}

}  // namespace weft
