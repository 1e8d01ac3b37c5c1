// The keys of one task in a job file, or of `defaults`, laid over what came before. Faults are LineErrors.
#pragma once

#include "io/formats/document/node.hpp"
#include "io/formats/source.hpp"
#include "io/formats/type_of_script.hpp"

namespace weft {

// The entries live in the document; null if they were not given.
struct TaskKeys {
  Traits traits;
  Step step;
  bool has_own_type = false;
  const Entry* name = nullptr;
  const Entry* items = nullptr;  // `array` or `each`.
  const Entry* after = nullptr;
  const Entry* after_each = nullptr;
  const Entry* after_any = nullptr;
};

// Of a job or a task.
std::string_view read_name(const Entry& entry);
// No shell sees a path, so `~` or `$SCRATCH` at its start would otherwise become a folder of that name.
std::string settled_path(std::string path, const Entry& entry);

class TaskKeyReader {
 public:
  TaskKeyReader(const Source& source, JobBuilder& builder) : source_(source), builder_(builder) {}

  TaskKeys read(const Node& map, std::string_view what, const TaskKeys& defaults);

 private:
  bool read_graph_key(const Entry& entry);
  bool read_need(const Entry& entry);
  bool read_process_key(const Entry& entry);
  void read_command(const Entry& entry);
  Text read_shell(const Entry& entry);
  Text read_env(const Entry& entry);
  Text read_meta(const Entry& entry);

  const Source& source_;
  JobBuilder& builder_;
  TypeOfScript type_of_script_;
  TaskKeys keys_;
};

}  // namespace weft
