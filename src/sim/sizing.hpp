// How many agents a deadline takes, by simulation.
#pragma once

#include <span>

#include "src/sim/simulation.hpp"

namespace weft {

// `count` agents, which repeat those of `pattern` in order. Each that names no host gets its own.
Cluster repeat_agents(const Cluster& pattern, std::uint32_t count);

// The fewest agents, repeating those of the scenario's cluster, with which every job finishes within `limit`
// of the start. Throws InputError, with the reason, if no number does.
std::uint32_t fewest_agents(const Scenario& pattern, std::span<const Job> jobs, const HistoryChoice& history,
                            Seconds limit);

}  // namespace weft
