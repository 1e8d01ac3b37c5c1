#include "mpi_agents/exec/output_file.hpp"

#include <sys/stat.h>

namespace weft {

Captured OutputFile::append(const Capture& out, const Capture& err) {
  if (out.empty() && err.empty()) return {};
  const std::lock_guard lock(mutex_);  // So that only one attempt's output is in memory at a time.
  return append(out.contents(), err.contents());
}

Captured OutputFile::append(std::string out, std::string_view err) {
  const std::lock_guard lock(mutex_);
  if (!file_) {
    make_folders_for(path_, 0700);
    file_ = open_file(path_, O_WRONLY | O_CREAT | O_APPEND);
  }
  std::string bytes = std::move(out);
  const std::size_t stdout_bytes = bytes.size();
  bytes += err;
  // The rest of a short write could land after another rank's bytes, so it serves only to learn the cause.
  const ssize_t written = or_throw(write(file_.get(), bytes.data(), bytes.size()), path_);
  if (written < std::ssize(bytes)) {
    write_all(file_, std::string_view(bytes).substr(written), path_);
    throw std::system_error(ENOSPC, std::generic_category(), path_);
  }
  const off_t end = or_throw(lseek(file_.get(), 0, SEEK_CUR), path_);
  return {end - bytes.size(), static_cast<std::uint32_t>(stdout_bytes),
          static_cast<std::uint32_t>(bytes.size() - stdout_bytes)};
}

void make_folders_for(const std::string& path, mode_t mode) {
  if (access(path.substr(0, path.rfind('/')).c_str(), F_OK) == 0) return;
  for (auto slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), mode);
  }
}

}  // namespace weft
