// An agent's right to run tasks. It lasts only while the run folder shows that nobody has given the agent up,
// so that others can take over, one lease after they have said so there.
#pragma once

#include <optional>

#include "mpi_agents/exec/keeper.hpp"
#include "src/run/launch_files.hpp"

namespace weft {

class Lease {
 public:
  // Without a keeper, nothing could stop the tasks, and there is no lease.
  Lease(const Brief& brief, AgentId self, bool alone, std::optional<Keeper> keeper);

  // Ends the process if the agent has been given up. Call it before the first task, and then often.
  void renew_if_due();

 private:
  const LaunchFiles files_;
  const AgentId self_;
  const Seconds length_;
  const std::optional<Keeper> keeper_;
  const bool can_lapse_;
  Seconds renewed_ = -never;
  Epoch next_epoch_ = 2;
};

// Before a resume. If the last launch has fallen silent on other hosts, where its tasks may still be running,
// gives its agents up and waits until each has ended or lost its lease.
void revoke_leases(const RunFolder& folder);

}  // namespace weft
