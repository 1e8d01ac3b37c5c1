// The tables of a run, as docs/run-folder.md describes them.
#pragma once

#include "io/hdf5/table.hpp"
#include "io/journal/replay.hpp"

namespace weft {

// `last` is the folder's latest launch, refreshed, and closed if it is over.
void write_run_tables(Replay& last, TableStore& store);
void write_run_h5(Replay& last);

}  // namespace weft
