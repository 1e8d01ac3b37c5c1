// weft submit: adds jobs to a live run.
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include "io/journal/inbox.hpp"
#include "io/journal/job_store.hpp"
#include "io/journal/liveness.hpp"
#include "mpi_agents/board/draw_plan.hpp"
#include "src/cli/folder_argument.hpp"
#include "src/cli/job_options.hpp"
#include "src/cli/live_run.hpp"
#include "src/run/timer_executor.hpp"

namespace weft {
namespace {

bool is_called_by_a_task_of(const RunFolder& folder) {
  const char* own = std::getenv("WEFT_RUN");
  std::error_code ignored;
  return own != nullptr && std::filesystem::equivalent(own, folder.path(), ignored);
}

}  // namespace

int submit_command(const Arguments& words) {
  Options options("weft submit [options] DIR FILE...\n       weft submit [options] DIR -- CMD ARG...");
  add_job_options(options);
  if (!options.parse(words)) return 0;
  const RunFolder folder = folder_argument(options, options.positionals().size());
  require_live(folder);
  const LaunchInfo info = read_launch(folder, folder.latest_launch());
  for (const auto& [name, text] : info.job_defaults) options.assume(name, text);
  std::vector<Job> jobs = jobs_from_options(options, info.mode == Mode::run, 1);
  for (Job& job : jobs) scale_times(job.terms, info.time_scale);

  const std::size_t count = jobs.size();
  LaunchId launch = 0;
  std::size_t awaited = 0;
  const auto store = [&](const LaunchFiles& files) {
    const auto roster = files.read_roster();
    launch = files.launch();
    if (!roster || has_ended(folder, launch)) return false;
    require_runnable(jobs, roster->cluster, roster->settings);
    // A task that submits may be running for the second time.
    if (is_called_by_a_task_of(folder)) {
      JobStore first(folder, launch, 1);
      std::erase_if(jobs, [&](const Job& job) { return first.has_come_back(job); });
    }
    const auto stored = jobs.empty() ? 0 : Inbox(folder, launch).submit(jobs);
    // Only a run that does not stay could end before it has seen them.
    if (stored && !roster->settings.stay) awaited = *stored;
    return stored.has_value();
  };
  // A later launch has them in its first batch.
  const auto is_posted = [&](const LaunchFiles& files) {
    return files.read_bulletin().posted_batches >= (files.launch() == launch ? awaited : 1);
  };
  if (!follow_until(folder, store)) throw InputError(folder.name(), 0, "the run has ended");
  if (awaited > 0 && !follow_until(folder, is_posted)) {
    fmt::print(stderr, "weft: the run has ended. The jobs are kept, and will run with\n  {}\n",
               info.resume_command);
    return 3;
  }
  fmt::print("Submitted {} {}\n", count, count == 1 ? "job" : "jobs");
  return 0;
}

}  // namespace weft
