// The history that runs add to. Kinds are spread over a few subfolders, so that a run reads only its own.
//
// It needs no lock. A file is written whole by one process, under a name of its own, and never changed.
// Whoever finds a subfolder crowded merges its files into a new one, and then removes just those. If two do
// so at once, both copies stay, and readers drop the repeats.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "jobs/predict/past.hpp"

namespace weft {

using ObservationsByKind = std::map<std::uint32_t, std::vector<Observation>>;

struct HistoryLimits {
  std::size_t per_kind = 8192;
  std::size_t subfolder_bytes = 2 << 20;
  std::size_t subfolder_files = 8;
};

class HistoryFolder : public Past {
 public:
  // Touches nothing on disk.
  explicit HistoryFolder(std::string path, HistoryLimits limits = {});
  ~HistoryFolder() override;

  // Under $XDG_STATE_HOME, or ~/.local/state. Empty if neither is known.
  static std::string default_path();

  // What is damaged or cannot be read is left out.
  std::span<const Observation> recall(std::uint32_t kind) override;
  // Throws std::system_error if the folder cannot be written.
  void add(const ObservationsByKind& observations) const;
  // Whether `recall` has passed over a file from a later version of Weft.
  bool met_later_version() const { return met_later_version_; }

 private:
  struct Subfolder;

  std::string subfolder_path(std::uint32_t kind) const;
  void merge_if_crowded(const std::string& path) const;

  std::string path_;
  HistoryLimits limits_;
  std::map<std::string, std::unique_ptr<Subfolder>> subfolders_;
  std::unordered_map<std::uint32_t, std::vector<Observation>> recalled_;
  bool met_later_version_ = false;
};

}  // namespace weft
