// Reads back what attempts printed, from their hosts' output files.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/journal/run_folder.hpp"
#include "jobs/descriptor.hpp"
#include "jobs/records.hpp"

namespace weft {

enum class Stream : std::uint8_t { out, err };

// Keeps files open, so on NFS it may not see what was added since it was made.
class OutputReader {
 public:
  explicit OutputReader(const RunFolder& folder) : folder_(folder) {}

  // Less than was captured, or nothing, if the file was cut short or removed.
  std::string read(std::string_view host, const Captured& where, Stream stream);
  // The last few lines of standard error, each cut to a width that suits a summary.
  std::vector<std::string> last_error_lines(std::string_view host, Captured where, std::size_t most);

 private:
  const RunFolder& folder_;
  std::map<std::string, Descriptor, std::less<>> files_;  // By host.
};

}  // namespace weft
