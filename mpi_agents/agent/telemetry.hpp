// Samples an agent's tokens and queue for the journal, when they have changed.
#pragma once

#include "mpi_agents/region/membership.hpp"

namespace weft {

// What a node could still take on: its CPUs, weighted by how much of each kind of token is free.
double spare_capacity(const Tokens& capacity, const Tokens& free);

class Telemetry {
 public:
  Telemetry(Context& context, Membership& membership, Runner& runner);

 private:
  void schedule();
  void sample();

  Context& context_;
  Membership& membership_;
  Runner& runner_;
  TelemetryRecord last_;
  Timer timer_;
};

}  // namespace weft
