#include "io/formats/type_of_script.hpp"

#include "jobs/paths.hpp"
#include "jobs/shell/simple_commands.hpp"

namespace weft {

Text TypeOfScript::operator()(std::string_view script, JobBuilder& builder) {
  const std::string_view start = script.substr(0, script.find(' '));
  if (!start_.empty() && start == start_) return type_;
  const std::string name = program_name(split_commands(script).commands);
  const bool start_decides = program_name(std::vector{Words{std::string(start), "x"}, Words{"y"}}) == name;
  start_ = start_decides && name == file_name(start) ? start : "";
  return type_ = builder.intern(name);
}

}  // namespace weft
