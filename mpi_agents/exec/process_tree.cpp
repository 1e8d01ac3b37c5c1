#include "mpi_agents/exec/process_tree.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <memory>

#include "mpi_agents/exec/kernel_files.hpp"

namespace weft {
namespace {

void append_children(pid_t process, std::vector<pid_t>& found) {
  const auto close_folder = [](DIR* folder) { closedir(folder); };
  const std::unique_ptr<DIR, decltype(close_folder)> os_threads(
      opendir(fmt::format("/proc/{}/task", process).c_str()));
  if (!os_threads) return;
  while (const dirent* entry = readdir(os_threads.get())) {
    const auto os_thread = leading_number(entry->d_name);
    if (!os_thread) continue;
    const auto children = parse_children(read_kernel_file(children_path(process, *os_thread)));
    found.insert(found.end(), children.begin(), children.end());
  }
}

}  // namespace

std::string process_file(pid_t process, std::string_view name) {
  return read_kernel_file(fmt::format("/proc/{}/{}", process, name));
}

std::string children_path(pid_t process, pid_t os_thread) {
  return fmt::format("/proc/{}/task/{}/children", process, os_thread);
}

std::vector<pid_t> parse_children(std::string_view list) {
  std::vector<pid_t> children;
  for (const auto& word : split_at(list, ' ')) children.push_back(std::stoi(word));
  return children;
}

std::vector<pid_t> process_tree(pid_t root) {
  std::vector<pid_t> tree{root};
  for (std::size_t next = 0; next < tree.size(); ++next) append_children(tree[next], tree);
  return tree;
}

ProcessStatus process_status(pid_t process) {
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string stat = process_file(process, "stat");
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos) return {};
  return {stat[name_end + 2], static_cast<pid_t>(leading_number(stat.substr(name_end + 3)).value_or(0))};
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void signal_all(std::span<const pid_t> processes, int signal) {
  for (const pid_t process : processes) kill(process, signal);
}

}  // namespace weft
