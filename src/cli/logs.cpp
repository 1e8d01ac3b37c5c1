// weft logs: the captured output of tasks.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "io/journal/liveness.hpp"
#include "io/report/log_printer.hpp"
#include "jobs/ledger/task_pattern.hpp"
#include "src/cli/folder_argument.hpp"

namespace weft {
namespace {

LogChoice choice_of(const Options& options, std::span<const Job> jobs) {
  LogChoice choice{.failed_only = options.has("failed"), .every_attempt = options.has("attempts")};
  if (options.positionals().size() > 1) choice.pattern = options.positionals()[1];
  if (!options.has("stderr")) choice.streams.push_back(Stream::out);
  if (options.has("stderr") || choice.failed_only) choice.streams.push_back(Stream::err);
  const auto is_one_task = [&] { return choice.pattern && find_tasks(jobs, *choice.pattern).size() == 1; };
  choice.headings = options.has("names") || choice.failed_only || choice.every_attempt ||
                    (::isatty(STDOUT_FILENO) == 1 && !is_one_task());
  return choice;
}

// Returns when the launch is over or another has followed it, or when the tasks named have all ended.
void follow(const Replay& replay, LogPrinter& printer, const std::optional<std::string>& pattern) {
  constexpr Seconds period{0.1};
  const RunFolder& folder = replay.folder();
  const LaunchId launch = replay.info().number;
  std::vector<TaskRef> awaited;
  if (pattern) awaited = find_tasks(replay.ledger().jobs(), *pattern);
  for (Liveness state = Liveness::live; state == Liveness::live && folder.latest_launch() == launch;) {
    while (!awaited.empty() && replay.ledger().state(awaited.back()) != TaskState::pending)
      awaited.pop_back();
    if (pattern && awaited.empty()) return;
    std::fflush(stdout);
    std::this_thread::sleep_for(period);
    state = liveness(folder, launch);
    printer.print_newly_ended();
    printer.print_running(state == Liveness::live);
    if (state == Liveness::dead) fmt::print(stderr, "weft: the run in {} is dead\n", folder.name());
  }
}

}  // namespace

int logs_command(const Arguments& words) {
  Options options(
      "weft logs [options] DIR [TASK]\n\n"
      "TASK is a name such as 'map[7]', an array's name, JOB/NAME, or a pattern with * and ?.");
  options.flag("stderr", "Print standard error, not standard output")
      .flag("failed", "Print both streams of the tasks that failed")
      .flag("follow", "Go on printing until the tasks have ended")
      .flag("attempts", "Print every attempt, not only the latest")
      .flag("names", "Put a heading over each task's output, as on a terminal");
  if (!options.parse(words)) return 0;
  const RunFolder folder = folder_argument(options, 2);

  for (bool first = true;; first = false) {
    const LaunchId launch = folder.latest_launch();
    const bool live = liveness(folder, launch) == Liveness::live;
    const bool follows = live && options.has("follow");
    Replay replay(folder, launch);
    const LogChoice choice = choice_of(options, replay.ledger().jobs());
    LogPrinter printer(replay, choice, stdout);
    if (first) {
      replay.refresh();
      if (!live) replay.close();
      printer.print_ended();
    } else {
      printer.print_newly_ended();
    }
    printer.print_running(follows);
    if (follows) follow(replay, printer, choice.pattern);
    if (!follows || folder.latest_launch() == launch) break;
  }
  if (std::fflush(stdout) != 0) throw_errno("standard output");
  return 0;
}

}  // namespace weft
