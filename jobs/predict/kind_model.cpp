#include "jobs/predict/kind_model.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "jobs/predict/statistics.hpp"
#include "jobs/predict/task_metadata.hpp"

namespace weft {
namespace {

constexpr std::size_t most_columns = 96;
constexpr std::size_t least_samples_to_know = 3;
constexpr float widest_known_range = 4;
// The kernel's figure for a small process is mostly the memory of the agent that started it.
constexpr float least_memory_bytes = 32 << 20;

// Rounded up to four binary digits, so that like tasks get equal tokens and share a queue on the board.
std::int64_t memory_tokens(float bytes) {
  if (bytes < least_memory_bytes) return 0;
  const auto whole = static_cast<std::uint64_t>(std::min(bytes, 0x1p60F));
  const std::uint64_t step = std::bit_floor(whole) / 8;
  return static_cast<std::int64_t>((whole + step - 1) / step * step);
}

bool varies(std::span<const float> costs, float floor, float ratio) {
  const auto [least, most] = std::ranges::minmax(costs);
  return most > floor && most > ratio * least;
}

}  // namespace

KindModel::KindModel(std::span<const Sample> samples, std::uint64_t present_run, Effort effort, Wanted wanted)
    : size_(samples.size()) {
  std::vector<float> seconds;
  std::vector<float> bytes;
  for (const Sample& sample : samples) {
    seconds.push_back(sample.seconds);
    bytes.push_back(std::max(sample.observation->memory_bytes, least_memory_bytes / 2));
    if (wanted.times) identities_.insert(identity_of(sample.observation->metadata));
  }
  most_memory_bytes_ = std::ranges::max(bytes);
  const bool time_varies = wanted.times && varies(seconds, brief_seconds, 1.1F);
  const bool memory_varies = wanted.memory && varies(bytes, least_memory_bytes, 1.25F);
  if (time_varies || memory_varies) {
    choose_columns(samples);
    Examples examples = tabulate(samples, present_run);
    examples.costs = seconds;
    if (time_varies) time_.emplace(examples, effort);
    examples.costs = bytes;
    if (memory_varies) memory_.emplace(examples, effort);
  }
  typical_seconds_ = quantile(seconds, 0.5);
}

void KindModel::choose_columns(std::span<const Sample> samples) {
  std::unordered_map<std::uint32_t, std::int64_t> holders;
  for (const Sample& sample : samples) {
    for (const Attribute& attribute : sample.observation->metadata) ++holders[attribute.key];
  }
  std::vector<std::pair<std::int64_t, std::uint32_t>> commonest;
  commonest.reserve(holders.size());
  for (const auto& [key, count] : holders) commonest.emplace_back(-count, key);
  std::ranges::sort(commonest);
  for (std::uint32_t at = 0; at < std::min(commonest.size(), most_columns); ++at)
    columns_.emplace(commonest[at].second, at);
}

std::vector<Value> KindModel::row_of(const Metadata& metadata) const {
  std::vector<Value> row(columns_.size());
  for (const Attribute& attribute : metadata) {
    if (const auto column = columns_.find(attribute.key); column != columns_.end())
      row[column->second] = attribute.value;
  }
  return row;
}

// Ages are counted in runs. Within a run the order of tasks is Weft's own doing, and tells nothing.
Examples KindModel::tabulate(std::span<const Sample> samples, std::uint64_t present_run) {
  Examples examples{.rows = {columns_.size()}};
  const std::uint64_t first_run = samples.front().observation->run;
  const bool dated = first_run != 0 && first_run != samples.back().observation->run;
  std::uint64_t run = first_run;
  for (const Sample& sample : samples) {
    examples.rows.add(row_of(sample.observation->metadata));
    if (!dated) continue;
    if (std::exchange(run, sample.observation->run) != sample.observation->run) ++present_date_;
    examples.dates.push_back({present_date_, -INFINITY});
  }
  if (dated && run != present_run) ++present_date_;
  return examples;
}

void KindModel::add(const Sample& sample) {
  const Observation& seen = *sample.observation;
  const auto row = row_of(seen.metadata);
  if (time_) time_->add(row, present_date_, sample.seconds);
  if (memory_) memory_->add(row, present_date_, seen.memory_bytes);
  most_memory_bytes_ = std::max(most_memory_bytes_, seen.memory_bytes);
  identities_.insert(identity_of(seen.metadata));
}

Estimate KindModel::estimate(const Metadata& metadata) const {
  const auto row = row_of(metadata);
  const Prediction time = time_ ? time_->predict(row, present_date_) : Prediction{typical_seconds_, 0};
  const float bytes = memory_ ? memory_->predict(row, present_date_).high : most_memory_bytes_;
  const bool ran_before = !metadata.empty() && identities_.contains(identity_of(metadata));
  const bool likes_agree = typical().known && time.high <= widest_known_range * time.cost;
  return {Seconds(time.cost), memory_tokens(bytes), ran_before || likes_agree};
}

// Rows that the user handed over have no identity, and are believed however few.
Estimate KindModel::typical() const {
  return {Seconds(typical_seconds_), memory_tokens(most_memory_bytes_),
          size_ >= least_samples_to_know || identities_.contains(0)};
}

float KindModel::expected_seconds(const Sample& sample) const {
  if (!time_) return typical_seconds_;
  return time_->predict_without(row_of(sample.observation->metadata), present_date_, sample.seconds).cost;
}

}  // namespace weft
