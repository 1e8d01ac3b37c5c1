// Batch logs in the Standard Workload Format.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace weft {

// -1 stands for unknown. Times are in seconds, and memory is in KB for each processor.
struct SwfRecord {
  double job, submit, wait, run_time, processors, cpu_time, used_memory;
  double requested_processors, requested_time, requested_memory;
  double status, user, group, executable, queue, partition, preceding_job, think_time;
  std::size_t line;
};

// In file order. Throws InputError.
std::vector<SwfRecord> read_swf(const std::string& path);

}  // namespace weft
