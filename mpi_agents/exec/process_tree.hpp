// The host's processes, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

std::string process_file(pid_t process, std::string_view name);

// The path of the list of one OS thread's children, and the numbers in such a list.
std::string children_path(pid_t process, pid_t os_thread);
std::vector<pid_t> parse_children(std::string_view list);

// `root` and all beneath it, parents first.
std::vector<pid_t> process_tree(pid_t root);

struct ProcessStatus {
  char state = 'X';  // As in ps.
  pid_t parent = 0;
};

ProcessStatus process_status(pid_t process);

// The exit code, or 128 + n after signal n.
int shell_status(int wait_status);

void signal_all(std::span<const pid_t> processes, int signal);

}  // namespace weft
