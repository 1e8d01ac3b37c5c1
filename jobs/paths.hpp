// Paths as plain text. std::filesystem::path allocates for each part, and these run for every task.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace weft {

inline std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// `path` as seen from `folder`.
inline std::string path_from(std::string_view folder, std::string_view path) {
  if (path.starts_with('/') || folder.empty()) return std::string(path);
  while (path.starts_with("./")) path.remove_prefix(std::min(path.find_first_not_of('/', 1), path.size()));
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(path);
}

}  // namespace weft
