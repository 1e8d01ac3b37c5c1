// Seeded random faults: deaths in the middle of any step, deaths during recovery, stalls, needless epochs and
// failing journal writes. The world itself adds delays and reorders window operations.
#pragma once

#include "src/sim/world.hpp"

namespace weft {

void unleash_chaos(World& world, const Plan& first);

}  // namespace weft
