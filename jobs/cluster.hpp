// The resources of a run: what each agent has, can run, and charges.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/seconds.hpp"
#include "jobs/tokens.hpp"

namespace weft {

struct Resource {
  std::string host;
  Tokens capacity{millicpus_per_cpu, unlimited, 0, unlimited};
  double any_speed = 1;                               // For every type, where `speeds` is empty.
  std::map<std::string, double, std::less<>> speeds;  // Otherwise it runs only these.
  double min_price = 0;                               // Reward per second of work.

  // 0 if it cannot run the type.
  double speed(std::string_view type) const {
    if (speeds.empty()) return any_speed;
    const auto found = speeds.find(type);
    return found == speeds.end() ? 0 : found->second;
  }
};

struct Cluster {
  Seconds transfer{0};               // Of a result, between two agents.
  std::vector<Resource> agents;      // In rank order.
  double stated_transfer_scale = 1;  // --emulate: multiplies the times that edges state for themselves.
};

}  // namespace weft
