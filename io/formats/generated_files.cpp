#include "io/formats/generated_files.hpp"

#include <fmt/format.h>  // With core.h alone, Clang cannot link format_to against a fmt 9 that GCC built.

#include <iterator>
#include <utility>

namespace weft {
namespace {

// Generated names hold only letters, digits and dashes, so nothing needs an escape.
void write_task(std::string& text, const Job& job, TaskId task, bool sleeps) {
  const auto out = std::back_inserter(text);
  const double work = job.step(task).work.count();
  fmt::format_to(out, R"(  {{"name": "{}", "type": "{}", "work": {})", job.task_name(task), job.type(task),
                 work);
  if (sleeps) fmt::format_to(out, R"(, "command": ["sleep", "{}"])", work);
  const char* lead = R"(, "after": [")";
  for (const TaskId parent : job.parents(task))
    text.append(std::exchange(lead, R"(", ")")).append(job.task_name(parent));
  text += job.parents(task).empty() ? "}" : "\"]}";
}

void write_job(std::string& text, const Job& job, bool sleeps) {
  const auto out = std::back_inserter(text);
  const JobTerms& terms = job.terms;
  fmt::format_to(out, R"({{"name": "{}", )", job.name());
  if (terms.arrival.count() > 0) fmt::format_to(out, R"("arrival": {}, )", terms.arrival.count());
  if (is_finite(terms.deadline)) fmt::format_to(out, R"("deadline": {}, )", terms.deadline.count());
  if (terms.reward > 0) fmt::format_to(out, R"("reward": {}, )", terms.reward);
  if (terms.on_miss == OnMiss::cancel) text += R"("on_miss": "cancel", )";
  text += R"("tasks": [)";
  for (std::uint32_t task = 0; task < job.task_count(); ++task)
    write_task(text.append(task == 0 ? "\n" : ",\n"), job, TaskId(task), sleeps);
  text += "]}";
}

}  // namespace

std::string generated_job_file(std::span<const Job> jobs, bool sleeps) {
  const bool is_list = jobs.size() != 1;
  std::string text = is_list ? "{\"jobs\": [\n" : "";
  for (const Job& job : jobs) write_job(text.append(&job == jobs.data() ? "" : ",\n"), job, sleeps);
  text += is_list ? "]}\n" : "\n";
  return text;
}

std::string generated_cluster_file(const Cluster& cluster) {
  std::string text = fmt::format(R"({{"transfer": {}, "agents": [)", cluster.transfer.count());
  const auto out = std::back_inserter(text);
  const char* separator = "\n";
  for (const Resource& agent : cluster.agents) {
    fmt::format_to(out, R"({}  {{"cpus": {})", std::exchange(separator, ",\n"), agent.capacity.cpus());
    const char* lead = R"(, "speed": {)";
    for (const auto& [type, speed] : agent.speeds)
      fmt::format_to(out, R"({}"{}": {})", std::exchange(lead, ", "), type, speed);
    text += agent.speeds.empty() ? "}" : "}}";
  }
  return text + "]}\n";
}

}  // namespace weft
