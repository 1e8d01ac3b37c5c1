// Jobs that need no job file: one command a line, or the command after `--`.
#include "io/formats/job_file/items.hpp"
#include "io/formats/source.hpp"
#include "io/formats/text_file.hpp"
#include "jobs/shell/simple_commands.hpp"

namespace weft {

Job read_command_list(const Source& source) {
  JobBuilder builder(source.name, source.path);
  Traits traits = source.default_traits(builder);
  traits.kind = CommandKind::line;
  TypeOfScript type_of;
  LineReader reader(source.path);
  while (const auto line = reader.next()) {
    std::string_view command = trimmed(*line);
    if (command.empty() || command.front() == '#') continue;
    if (command.back() == '\\' && command.end() != line->end())
      command = {command.data(), command.size() + 1};
    if (command == "tasks:" || command == "jobs:")
      reader.fail(
          "this looks like a job file, whose name must end in .yaml; any other is a list of commands");
    source.allowance.spend_tasks(1, reader.line());
    traits.type = type_of(command, builder);
    builder.add_task({builder.add_step({.name = builder.store(std::to_string(reader.line())),
                                        .command = builder.store(command),
                                        .traits = builder.add_traits(traits),
                                        .line = static_cast<std::uint32_t>(reader.line())})});
  }
  if (builder.task_count() == 0) throw InputError(source.path, 0, "there is no command in the file");
  return std::move(builder).finish(source.default_terms());
}

Job read_command(const Source& source, const CommandJob& command) {
  if (command.array && command.each_line) throw InputError("give --array or --each-line, not both");
  if (command.argv.empty() || command.argv.front().empty()) throw InputError("the command after -- is empty");
  const std::string program = program_name({&command.argv, 1});
  const std::string name = program.empty() || program.find('{') != std::string::npos ? "command" : program;
  JobBuilder builder(name, source.path);
  std::optional<Items> items;
  if (command.each_line) items = Items::of_lines(*command.each_line, builder);
  try {
    if (command.array) items = Items::of_range(*command.array, source, builder);
  } catch (const InputError& error) {
    throw InputError(std::string("--array: ") + error.what());
  }
  Traits traits = source.default_traits(builder);
  traits.kind = CommandKind::argv;
  traits.type = builder.intern(name);
  const std::uint32_t step = builder.add_step({.name = traits.type,
                                               .command = builder.store_words(command.argv),
                                               .traits = builder.add_traits(traits),
                                               .has_items = items ? 1U : 0U});
  if (items) {
    items->add_tasks(step);
  } else {
    builder.add_task({step});
  }
  return std::move(builder).finish(source.default_terms());
}

}  // namespace weft
