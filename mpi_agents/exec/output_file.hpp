// A host's file of captured output. Its ranks append to it, each attempt in one write.
#pragma once

#include <mutex>
#include <string>

#include "jobs/descriptor.hpp"
#include "jobs/records.hpp"
#include "mpi_agents/exec/capture.hpp"

namespace weft {

// Safe to use from several OS threads.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  // Throws std::system_error unless all was written.
  Captured append(const Capture& out, const Capture& err);
  Captured append(std::string out, std::string_view err);

 private:
  std::string path_;
  std::recursive_mutex mutex_;
  Descriptor file_;
};

// Makes the folders above `path` that are missing. A failure shows when the file is opened.
void make_folders_for(const std::string& path, mode_t mode);

}  // namespace weft
