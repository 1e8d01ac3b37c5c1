// Assembles an attempt's environment: the user's, the task's `env`, and the variables that Weft sets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mpi_agents/exec/device_pool.hpp"
#include "mpi_agents/exec/process_executor.hpp"

namespace weft {

// What all of an agent's tasks share.
std::vector<std::string> common_variables(const ExecutorSettings& settings);

// One per slot, reused so that a start allocates nothing.
class TaskVariables {
 public:
  TaskVariables(const ExecutorSettings& settings, const std::vector<std::string>& common)
      : settings_(settings), common_(common) {}

  // Starts afresh.
  void describe(const Assignment& assignment, const Devices& devices, const std::string& cwd);
  void set(std::string_view name, std::string_view value);

  // For execve. The task's `env` overrides all else; it must outlive the result.
  const char* const* finish(const std::vector<std::string>& env);
  // Valid after `finish`.
  std::string_view search_path() const;

 private:
  void describe_gpus(const Devices& devices);
  void describe_for_pmc(const Assignment& assignment, const Devices& devices);

  const ExecutorSettings& settings_;
  const std::vector<std::string>& common_;
  std::string own_;  // Each ends with a NUL.
  std::vector<const char*> pointers_;
};

}  // namespace weft
