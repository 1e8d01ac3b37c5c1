#include "io/report/timeline_data.hpp"

#include <algorithm>
#include <map>

#include "io/report/steps.hpp"
#include "jobs/strings.hpp"

namespace weft {
namespace {

constexpr std::size_t most_bars = 40000;
constexpr std::size_t most_highlights = 5000;  // Of each kind.
constexpr std::size_t most_bands = 256;
constexpr std::size_t heat_steps = 8192;
constexpr std::size_t usage_steps = 400;

// A string for each band, with a letter from 'a' (idle) to 'z' (full) for each step.
Json heat_json(const RunRecord& run, std::size_t band_size) {
  const std::size_t bands = (run.agents.size() + band_size - 1) / band_size;
  std::vector<double> cpus(bands);
  for (std::size_t agent = 0; agent < run.agents.size(); ++agent) {
    cpus[agent / band_size] += run.agents[agent].record.capacity.cpus();
  }
  std::vector<Steps> busy(bands, Steps(run.begin, run.end, heat_steps));
  for (const Bar& bar : run.bars) {
    busy[bar.agent / band_size].add(bar.start, bar.end, bar.granted.cpus() / cpus[bar.agent / band_size]);
  }
  return Json::map(busy, [](const Steps& band) {
    std::string letters;
    for (const double share : band.means())
      letters += static_cast<char>('a' + std::lround(25 * std::min(share, 1.0)));
    return letters;
  });
}

void keep_longest(std::vector<const Bar*>& kept, std::vector<const Bar*> bars) {
  const auto end = bars.begin() + std::min(bars.size(), most_highlights);
  std::ranges::nth_element(bars, end, std::greater(), &Bar::length);
  kept.insert(kept.end(), bars.begin(), end);
}

std::vector<const Bar*> bars_to_draw(const RunRecord& run, const std::vector<bool>& critical) {
  std::vector<const Bar*> failed;
  std::vector<const Bar*> path;
  std::vector<const Bar*> rest;
  for (const Bar& bar : run.bars) {
    if (run.bars.size() <= most_bars) {
      rest.push_back(&bar);
    } else if (bar.outcome != Outcome::done) {
      failed.push_back(&bar);
    } else if (critical[&bar - run.bars.data()]) {
      path.push_back(&bar);
    }
  }
  keep_longest(rest, std::move(path));
  keep_longest(rest, std::move(failed));
  return rest;
}

}  // namespace

std::string shortened(std::string_view name) {
  constexpr std::size_t kept = 30;
  if (name.size() <= 2 * kept + 3) return std::string(name);
  return std::string(name.substr(0, character_start(name, kept)))
      .append("...")
      .append(name.substr(character_start(name, name.size() - kept)));
}

Json timeline_json(const RunRecord& run, const Limits& limits) {
  std::vector<bool> critical(run.bars.size());
  for (const PathStep& step : limits.path) critical[step.bar - run.bars.data()] = true;
  const auto microseconds = [](double time) { return std::llround(time * 1e6); };
  std::map<std::string_view, std::size_t> types;
  const Json bars = Json::map(bars_to_draw(run, critical), [&](const Bar* bar) {
    const std::size_t type = types.try_emplace(run.type(*bar), types.size()).first->second;
    return Json::list(shortened(run.name(*bar)), bar->agent, bar->lane, microseconds(bar->start),
                      microseconds(bar->length()), static_cast<int>(bar->outcome), type,
                      critical[bar - run.bars.data()] ? 1 : 0);
  });
  std::vector<std::string_view> type_names(types.size());
  for (const auto& [name, number] : types) type_names[number] = name;
  if (type_names.size() > most_bands) type_names.resize(most_bands);

  Json timeline = Json::object().set("bars", bars).set("types", Json::map(type_names, shortened));
  if (run.bars.size() > most_bars) {
    const std::size_t band_size = (run.agents.size() + most_bands - 1) / most_bands;
    timeline.set("band_size", band_size).set("heat", heat_json(run, band_size));
  }
  return timeline;
}

Json usage_json(const RunRecord& run) {
  Steps cpus(run.begin, run.end, usage_steps);
  auto [cpus_held, cpus_used, memory_held, memory_used, done] = std::array{cpus, cpus, cpus, cpus, cpus};
  for (const AgentEntry& agent : run.agents) {
    if (agent.record.capacity.millicpus == unlimited) continue;
    cpus.add(agent.began.count(), agent.ended.count(), agent.record.capacity.cpus());
  }
  for (const Bar& bar : run.bars) {
    cpus_held.add(bar.start, bar.end, bar.granted.cpus());
    cpus_used.add(bar.start, bar.end, bar.cpu_seconds / bar.length());
    memory_held.add(bar.start, bar.end, static_cast<double>(bar.granted.memory_bytes));
    memory_used.add(bar.start, bar.end, bar.peak_memory);
    if (bar.outcome == Outcome::done) done.rise(bar.end, 1);
  }
  return Json::object()
      .set("cpus", cpus.json())
      .set("cpus_held", cpus_held.json())
      .set("cpus_used", cpus_used.json())
      .set("memory_held", memory_held.json())
      .set("memory_used", memory_used.json())
      .set("done", done.json());
}

}  // namespace weft
