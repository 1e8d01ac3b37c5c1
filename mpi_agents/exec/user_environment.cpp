#include "mpi_agents/exec/user_environment.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "mpi_agents/exec/kernel_files.hpp"
#include "mpi_agents/exec/launcher.hpp"
#include "mpi_agents/exec/process_tree.hpp"

namespace weft {
namespace {

using Variables = std::vector<std::string>;

constexpr std::string_view rank_prefixes =
    "OMPI_ ORTE_ PMIX_ PRTE_ PMI_ HYDRA_ HYDI_ MPI_LOCAL MPIR_CVAR_ HFI_NO_BACKTRACE= IPATH_NO_BACKTRACE=";
constexpr std::string_view step_prefixes =
    "SLURM_STEP SLURM_SRUN_ SRUN_DEBUG= SLURM_LAUNCH_NODE_ SLURM_CPU_BIND SLURM_MEM_BIND SLURM_MPI_TYPE= "
    "SLURM_PMI SLURM_PTY_ SLURM_DISTRIBUTION= SLURM_UMASK= SLURM_TASK_PID= SLURM_NTASKS SLURM_NPROCS= "
    "SLURM_KILL_BAD_EXIT= SLURM_LABELIO= SLURM_UNBUFFEREDIO= PMIX_ PMI_";

// Removes the variables with one of those prefixes, and takes the ones of `original` in their place.
void restore(Variables& variables, std::string_view prefixes, const Variables& original = {}) {
  const auto matches = [all = split_at(prefixes, ' ')](const std::string& variable) {
    // Without this consent, which no launcher gives, a task of root's could not use mpirun.
    if (variable.starts_with("OMPI_ALLOW_RUN_AS_ROOT")) return false;
    return std::ranges::any_of(all, [&](const std::string& prefix) { return variable.starts_with(prefix); });
  };
  std::erase_if(variables, matches);
  std::ranges::copy_if(original, std::back_inserter(variables), matches);
}

// What the user gave to mpirun. Its daemons on other hosts have variables of their own.
Variables launcher_variables(pid_t launcher) {
  const std::string name = process_file(launcher, "comm");
  const bool is_daemon = name == "orted\n" || name == "prted\n" || name.starts_with("hydra");
  return is_daemon ? Variables() : split_at(process_file(launcher, "environ"), '\0');
}

void undo_slurm_step(Variables& variables) {
  restore(variables, step_prefixes);
  const auto reset = [&](const std::string& name, const char* value) {
    if (value != nullptr) restore(variables, name + '=', {name + '=' + value});
  };
  for (const char* name : {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_GTIDS"}) reset(name, "0");
  reset("SLURM_NNODES", std::getenv("SLURM_JOB_NUM_NODES"));
  reset("SLURM_NODELIST", std::getenv("SLURM_JOB_NODELIST"));
  reset("SLURM_TASKS_PER_NODE", std::getenv("SLURM_JOB_CPUS_PER_NODE"));
}

}  // namespace

UserEnvironment user_environment() {
  UserEnvironment user;
  for (char** variable = environ; *variable != nullptr; ++variable) user.variables.emplace_back(*variable);
  const pid_t launcher = mpi_launcher();
  if (launcher != 0) restore(user.variables, rank_prefixes, launcher_variables(launcher));
  if (is_in_slurm_step()) undo_slurm_step(user.variables);
  // The step that holds the ranks would keep a task's own steps out.
  if (is_in_slurm_step() || (launcher != 0 && std::getenv("SLURM_JOB_ID") != nullptr))
    restore(user.variables, "SLURM_OVERLAP=", {"SLURM_OVERLAP=1"});
  user.umask = umask(077);
  umask(user.umask);
  return user;
}

}  // namespace weft
