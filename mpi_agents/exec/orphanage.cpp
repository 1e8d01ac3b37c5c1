#include "mpi_agents/exec/orphanage.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "mpi_agents/exec/kernel_files.hpp"
#include "mpi_agents/exec/process_tree.hpp"

namespace weft {

using namespace std::chrono_literals;

Orphanage::Orphanage()
    : list_path_(children_path(getpid(), getpid())),
      list_(open_file(list_path_, O_RDONLY)),
      first_list_(read_kernel_file(list_path_)) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool Orphanage::is_empty() const {
  std::array<char, 256> text;
  const ssize_t size = pread(list_.get(), text.data(), text.size(), 0);
  return size == 0 || (size > 0 && std::string_view(text.data(), size) == first_list_);
}

void Orphanage::adopt_groups(pid_t attempt, const std::vector<pid_t>& processes) {
  const std::lock_guard lock(mutex_);
  for (const pid_t process : processes) adopted_[getpgid(process)] = attempt;
}

void Orphanage::release(pid_t attempt) {
  const std::lock_guard lock(mutex_);
  std::erase_if(adopted_, [&](const auto& entry) { return entry.second == attempt; });
}

// 0 for nobody.
pid_t Orphanage::owner_of(pid_t group, const std::vector<pid_t>& orphans) const {
  if (const auto adopted = adopted_.find(group); adopted != adopted_.end()) return adopted->second;
  siginfo_t unused{};
  const bool led_by_child = waitid(P_PID, group, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
  return led_by_child && std::ranges::count(orphans, group) == 0 ? group : 0;
}

std::vector<pid_t> Orphanage::leftovers(pid_t attempt) {
  const std::lock_guard lock(mutex_);
  const auto spared = parse_children(first_list_);
  std::vector<pid_t> orphans;
  // One that has ended may have left orphans of its own since the list was read.
  const auto reap = [&](pid_t orphan) {
    if (waitpid(orphan, nullptr, WNOHANG) <= 0) return false;
    killed_at_.erase(orphan);
    return true;
  };
  do {
    orphans = parse_children(read_kernel_file(list_path_));
    std::erase_if(orphans, [&](pid_t child) {
      return std::ranges::count(spared, child) > 0 || getpgid(child) == getpgrp();
    });
  } while (std::erase_if(orphans, reap) > 0);

  std::vector<pid_t> alive;
  const auto now = std::chrono::steady_clock::now();
  for (const pid_t orphan : orphans) {
    const pid_t owner = owner_of(getpgid(orphan), orphans);
    if (owner != attempt && owner != 0) continue;
    const auto tree = process_tree(orphan);
    if (owner == 0) {
      signal_all(tree, SIGKILL);
      // One that cannot die must not hold up every later task.
      if (now > killed_at_.try_emplace(orphan, now).first->second + 5s) continue;
    }
    alive.insert(alive.end(), tree.begin(), tree.end());
  }
  return alive;
}

}  // namespace weft
