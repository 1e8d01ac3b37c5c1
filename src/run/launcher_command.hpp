// The command that starts a launch's ranks.
#pragma once

#include <string>
#include <vector>

#include "src/run/launch_files.hpp"

namespace weft {

struct Deployment {
  std::uint32_t agents = 1;
  // Taken in turn; a host may be named once for each of its agents. Empty leaves it to the launcher, which
  // knows the allocation and its own host files.
  std::vector<std::string> hosts;

  bool needs_launcher() const;
};

// Also sets the launcher's parameters in this process's environment, where the user has not.
std::vector<std::string> launcher_command(const Deployment& deployment, const LaunchFiles& files);

}  // namespace weft
