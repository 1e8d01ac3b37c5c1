// Feeds arbitrary bytes to the journal's reader, and what it finds to a ledger.
#include <cstdlib>

#include "io/journal/journal_format.hpp"
#include "io/journal/journal_scanner.hpp"
#include "jobs/input_error.hpp"
#include "jobs/ledger/summary.hpp"
#include "tests/jobs/ledger/sample_records.hpp"

namespace weft {
namespace {

// No fuzzer would guess a checksum, so the bytes are also tried as the records of a sound group.
std::string as_group(std::string_view payload) {
  using namespace journal_format;
  GroupHeader header{.payload_bytes = static_cast<std::uint32_t>(payload.size()), .launch = 1};
  std::string group(reinterpret_cast<const char*>(&header), sizeof header);
  group += payload;
  header.checksum = checksum(group, version);
  return group.replace(0, sizeof header, reinterpret_cast<const char*>(&header), sizeof header);
}

void replay(std::string_view bytes) {
  static const Job job = sample::job({{"a"}, {"b", {0}}, {"c"}, {"join", {}, {1, 2}, ""}, {"d", {}, {3}}});
  Ledger ledger(std::span(&job, 1));
  const Scanned scanned = scan_journal(bytes, true, 1, [&](AgentId agent, const Record& record) {
    const auto* event = std::get_if<EventRecord>(&record);
    if (agent < 64 && (event == nullptr || event->subject < 64)) ledger.apply(agent, record);  // For speed.
  });
  ledger.close();
  TaskCounts counts;
  for (const int task : {0, 1, 2, 4}) ++counts[ledger.state(sample::ref(task))];
  if (scanned.consumed > bytes.size() || summarise(ledger).tasks.by_state != counts.by_state) std::abort();
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  try {
    weft::replay(weft::as_group(bytes) + bytes);
  } catch (const weft::InputError&) {  // NOLINT(bugprone-empty-catch): a later version is rightly refused.
  }
  return 0;
}
