#include "src/run/slurm/queue.hpp"

#include <cstdio>
#include <filesystem>
#include <thread>

#include "io/formats/text_file.hpp"
#include "io/journal/file.hpp"
#include "src/run/child_process.hpp"

namespace weft {
namespace {

// Empty if Slurm has forgotten the job, or cannot be reached.
std::string ask_about(const std::string& job, std::vector<std::string> command, const std::string& option) {
  const std::string number = job_number(job);
  command.push_back(option + number);
  if (number != job) command.push_back("--clusters=" + job.substr(number.size() + 1));
  return std::string(trimmed(ask_program(command).output));
}

}  // namespace

std::string job_number(const std::string& job) { return job.substr(0, job.find(';')); }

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

bool was_cancelled(const std::string& job) {
  std::string account = ask_about(
      job, {"squeue", "--noheader", "--states=all", "--Format=State:30,Reason:60,PreemptTime"}, "--jobs=");
  if (account.empty())
    account =
        ask_about(job, {"sacct", "--noheader", "--allocations", "--parsable2", "--format=State"}, "--jobs=");
  std::string_view rest = account;
  const std::string_view state = take_word(rest), reason = take_word(rest), preempted_at = take_word(rest);
  // Slurm shows no final state until the script has exited. But every other cause leaves a trace.
  if (state == "COMPLETING")
    return reason == "None" && preempted_at.find_first_of("0123456789") == std::string_view::npos;
  return state == "CANCELLED";
}

std::optional<std::string> Allocations::newest() const { return read_whole_file(newest_); }

std::optional<std::string> Allocations::in_queue() const {
  const auto job = newest();
  if (!job) return std::nullopt;
  const std::string number = job_number(*job);
  const std::string listed = ask_about(
      *job, {"squeue", "--noheader", "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED", "--format=%i"},
      "--jobs=");
  return listed.ends_with(number) ? std::optional(number) : std::nullopt;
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
