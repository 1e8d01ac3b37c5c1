#include "src/run/slurm/queue.hpp"

#include <cstdio>
#include <filesystem>
#include <thread>

#include "io/journal/file.hpp"
#include "jobs/strings.hpp"

namespace weft {
namespace {

Reply ask_about(const std::string& job, std::vector<std::string> command, const std::string& option) {
  const std::string number = job_number(job);
  command.push_back(option + number);
  if (number != job) command.push_back("--clusters=" + job.substr(number.size() + 1));
  return ask_slurm(command);
}

}  // namespace

std::string job_number(const std::string& job) { return job.substr(0, job.find(';')); }

Reply ask_slurm(const std::vector<std::string>& command) {
  std::vector<std::string> words{"env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    for (const char* prefix : {"SQUEUE_", "SINFO_", "SACCT_", "SCANCEL_"}) {
      if (variable.starts_with(prefix))
        words.insert(words.end(), {"-u", std::string(variable.substr(0, variable.find('=')))});
    }
  }
  words.emplace_back("SLURM_TIME_FORMAT=%s");
  words.insert(words.end(), command.begin(), command.end());
  return ask_program(words);
}

std::optional<std::string> submit_to_slurm(std::vector<std::string> words, const std::string& script) {
  words.insert(words.begin(), {"sbatch", "--parsable"});
  const Reply reply = ask_program(words, script);
  std::fputs(reply.errors.c_str(), stderr);
  // Sites' wrappers print notices first. After --wait, the status is the job's.
  std::string_view job = trimmed(reply.output);
  job.remove_prefix(job.find_last_of("\n ") + 1);
  const bool has_number = job.find_first_of("0123456789") == 0;
  if (!has_number && reply.status != 0) return std::nullopt;
  return std::string(has_number ? job : "");
}

JobFate fate_of(const std::string& job) {
  std::string account =
      ask_about(job, {"squeue", "--noheader", "--states=all", "--Format=State:30,Reason:60,PreemptTime"},
                "--jobs=")
          .output;
  if (trimmed(account).empty())
    account =
        ask_about(job, {"sacct", "--noheader", "--allocations", "--parsable2", "--format=State"}, "--jobs=")
            .output;
  std::string_view rest = trimmed(account);
  const std::string_view state = take_word(rest), reason = take_word(rest), preempted_at = take_word(rest);
  if (state == "CANCELLED") return JobFate::cancelled;
  if (state == "PREEMPTED" || preempted_at.find_first_of("0123456789") != std::string_view::npos)
    return JobFate::preempted;
  // Slurm shows no final state until the script has exited. But every other cause leaves a trace.
  return state == "COMPLETING" && reason == "None" ? JobFate::cancelled : JobFate::other;
}

std::optional<std::string> Allocations::newest() const { return read_whole_file(newest_); }

std::optional<std::string> Allocations::in_queue() const {
  const auto job = newest();
  if (!job) return std::nullopt;
  const std::string number = job_number(*job);
  const Reply reply = ask_about(
      *job, {"squeue", "--noheader", "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED", "--format=%i"},
      "--jobs=");
  const bool unanswered = reply.errors.find("slurm_load_jobs error") != std::string::npos &&
                          reply.errors.find("Invalid job id") == std::string::npos;
  return unanswered || trimmed(reply.output).ends_with(number) ? std::optional(number) : std::nullopt;
}

bool Allocations::await_launch_after(LaunchId launch) const {
  constexpr Seconds pause{0.2};
  constexpr std::uint64_t most_pauses_between_questions = 150;  // Slurm's controller serves everybody.
  for (std::uint64_t pauses = 0, next_question = 0; folder_.latest_launch() <= launch; ++pauses) {
    const bool asks = pauses == next_question;
    if (asks ? !in_queue() : !newest()) return folder_.latest_launch() > launch;
    if (asks) next_question += std::min(pauses + 5, most_pauses_between_questions);
    std::this_thread::sleep_for(pause);
  }
  return true;
}

void Allocations::start_afresh() const {
  std::filesystem::remove(newest_);
  std::filesystem::remove(stop_);
}

// It may have started, and queued its continuation, already.
void Allocations::note_first(const std::string& job) const { claim_file(newest_, job); }

void Allocations::note_continuation(const std::string& job) const { replace_file(newest_, job); }

bool Allocations::stop() const {
  const auto job = newest();
  if (!job) return false;
  const bool first = claim_file(stop_, "");
  ask_about(*job, {"scancel", "--state=PENDING"}, "");
  std::filesystem::remove(newest_);
  return first;
}

bool Allocations::are_stopped() const { return file_exists(stop_); }

}  // namespace weft
