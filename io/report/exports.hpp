// A run for other programs to read.
#pragma once

#include <string>

#include "io/report/run_record.hpp"

namespace weft {

// In the Trace Event format, which Perfetto opens: a process for each agent, and a track for each lane.
void write_trace(const std::string& path, const RunRecord& run);

// The tables of run.h5, as FOLDER/TABLE.csv.
void write_csv_tables(const std::string& folder, Replay& last);

}  // namespace weft
