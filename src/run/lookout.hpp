// What an agent polls the run folder for, from an OS thread of its own: whether it may live on, its peers'
// death notices and, while it leads, the inbox.
#pragma once

#include <optional>

#include "io/journal/inbox.hpp"
#include "io/journal/liveness.hpp"
#include "src/run/detector.hpp"
#include "src/run/folder_archive.hpp"
#include "src/run/lease.hpp"

namespace weft {

class Lookout {
 public:
  Lookout(const Brief& brief, Lease& lease, Gate& gate, Detector& detector, FolderArchive& archive);

 private:
  Seconds round();
  void read_death_notices();
  void read_inbox();

  const LaunchTerms terms_;
  Lease& lease_;
  const LaunchFiles files_;
  Inbox inbox_;
  Gate& gate_;
  Detector& detector_;
  FolderArchive& archive_;

  std::size_t next_order_ = 0;
  std::size_t batches_asked_for_ = 0;
  std::optional<Pulse> pulse_;
  Errands errands_;
};

}  // namespace weft
