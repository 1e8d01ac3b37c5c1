#include "jobs/command.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "jobs/item.hpp"
#include "jobs/shell/item_references.hpp"
#include "jobs/shell/simple_commands.hpp"

namespace weft {
namespace {

// Parts the base folder from one that holds the item, which may turn out to be absolute.
constexpr std::string_view cwd_mark = "/./";

std::string expand_cwd(std::string_view stored, const Item& item) {
  const std::size_t mark = stored.find(cwd_mark);
  if (mark == std::string_view::npos) return std::string(stored);
  return path_from(stored.substr(0, std::max<std::size_t>(mark, 1)),
                   item.fill(stored.substr(mark + cwd_mark.size())));
}

Words filled(const std::vector<std::string_view>& words, const Item& item) {
  Words all;
  all.reserve(words.size());
  for (const std::string_view word : words) all.push_back(item.fill(word));
  return all;
}

std::string as_script(const Words& argv) {
  std::string script;
  for (const auto& word : argv) script.append(shell_quoted(word)).push_back(' ');
  return script;
}

// `body` is the command, with the item already in it.
Words in_shell(const Job& job, const Traits& traits, const Item& item, std::string body) {
  const auto shell = job.words(traits.shell);
  Words argv(shell.begin(), shell.end());
  if (argv.empty() && traits.kind == CommandKind::line) argv = {"/bin/bash", "-c"};
  if (argv.empty()) argv = {"/bin/bash", "-e", "-o", "pipefail", "-c"};
  if (const std::string_view setup = job.text(traits.setup); !setup.empty())
    body.insert(0, (is_bourne_shell(shell) ? with_item_references(setup, item) : item.fill(setup)) + '\n');
  if (body.starts_with('-') || body.starts_with('+')) body.insert(0, " ");  // Not an option of the shell.
  argv.push_back(std::move(body));
  return argv;
}

void expand_script(const Job& job, TaskId task, const Item& item, std::span<const std::string> inherited,
                   Command& command) {
  const Traits& traits = job.traits(task);
  const std::string_view text = job.text(job.step(task).command);
  if (!is_bourne_shell(job.words(traits.shell))) {
    command.argv = in_shell(job, traits, item, item.fill(text));
    return;
  }
  SimpleCommands simple = split_commands(text, item);
  command.scripts = script_paths(simple.commands, command.cwd);
  const bool is_direct =
      simple.is_plain && !simple.commands.empty() && traits.setup.empty() && traits.shell.empty() &&
      !needs_bash(simple.commands.front(), inherited) &&
      std::ranges::none_of(command.env, [](auto& one) { return one.starts_with("BASH_"); });
  command.argv = is_direct ? std::move(simple.commands.front())
                           : in_shell(job, traits, item, with_item_references(text, item));
}

}  // namespace

Command expand_command(const Job& job, TaskId task, std::span<const std::string> inherited) {
  const Traits& traits = job.traits(task);
  const Item item = Item::of(job, task);
  Command command{.cwd = expand_cwd(job.text(traits.cwd), item)};
  for (std::size_t field = 0; field < item.fields.size(); ++field)
    command.env.push_back(item_variable(item.field_names[field]).append("=").append(item.fields[field]));
  for (const std::string_view variable : job.words(traits.env)) command.env.push_back(item.fill(variable));

  const auto path = [&](std::string_view written) { return path_from(command.cwd, item.fill(written)); };
  if (!traits.stdout_path.empty()) command.stdout_path = path(job.text(traits.stdout_path));
  if (!traits.stderr_path.empty()) command.stderr_path = path(job.text(traits.stderr_path));
  for (const std::string_view input : job.words(traits.inputs)) command.inputs.push_back(path(input));

  if (traits.kind == CommandKind::script || traits.kind == CommandKind::line) {
    expand_script(job, task, item, inherited, command);
  } else if (traits.kind == CommandKind::argv || traits.kind == CommandKind::pmc) {
    command.argv = filled(job.words(job.step(task).command), item);
    if (!command.argv.empty()) command.scripts = script_paths({&command.argv, 1}, command.cwd);
    if (!traits.setup.empty()) command.argv = in_shell(job, traits, item, as_script(command.argv));
  }
  return command;
}

std::string stored_cwd(std::string_view base, std::string_view written) {
  if (written.empty()) return std::string(base);
  if (written.find('{') == std::string_view::npos) return path_from(base, written);
  return std::string(base).append(cwd_mark).append(written);
}

bool is_bourne_shell(std::span<const std::string_view> shell) {
  static constexpr std::array<std::string_view, 7> family{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"};
  return shell.empty() || std::ranges::any_of(shell, [](std::string_view word) {
           return std::ranges::find(family, file_name(word)) != family.end();
         });
}

}  // namespace weft
