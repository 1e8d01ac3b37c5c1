// Finds the sound groups among a journal's bytes, and decodes their records.
#pragma once

#include <cstddef>
#include <string_view>

#include "io/journal/journal_reader.hpp"

namespace weft {

struct Scanned {
  std::size_t consumed = 0;  // Up to the end of the last sound group.
  std::size_t damaged = 0;   // How many of those bytes lay in no sound group.
};

// Unless `bytes` end where the file does, it stops before a group that they hold only in part, and may
// consume damage that no sound group follows.
Scanned scan_journal(std::string_view bytes, bool whole, LaunchId launch, const RecordVisitor& visit,
                     const RecordVisitor& foresee = {});

}  // namespace weft
