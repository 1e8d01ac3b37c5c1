#include "src/run/launcher_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "mpi_agents/mpi/stack.hpp"
#include "src/run/allocation.hpp"
#include "src/run/child_process.hpp"

namespace weft {
namespace {

using Words = std::vector<std::string>;

// "a:2,b:1": each host once, with its number of agents.
std::string host_list(const Deployment& deployment) {
  Words order;
  std::map<std::string, std::uint32_t> counts;
  for (std::uint32_t agent = 0; agent < deployment.agents; ++agent) {
    const std::string& host = deployment.hosts[agent % deployment.hosts.size()];
    if (counts[host]++ == 0) order.push_back(host);
  }
  std::string list;
  for (const std::string& host : order)
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",", host, counts[host]);
  return list;
}

// Ranks are not bound, since tasks share out the cores; and they may outnumber them.
Words launcher_flags(const Deployment& deployment) {
  const std::string mapping = deployment.hosts.empty() ? "node" : "slot";
  if (mpi_stack() == MpiStack::mpich) return deployment.hosts.empty() ? Words{"-ppn", "1"} : Words{};
  if (mpi_stack() == MpiStack::open_mpi_5) {
    setenv("PRTE_MCA_rmaps_default_mapping_policy", (mapping + ":oversubscribe").c_str(), 0);
    setenv("PRTE_MCA_hwloc_default_binding_policy", "none", 0);
    return {"--allow-run-as-root", "--with-ft", "ulfm"};
  }
  prefer_mca("rmaps_base_mapping_policy", mapping);
  prefer_mca("rmaps_base_oversubscribe", "1");
  prefer_mca("hwloc_base_binding_policy", "none");
  prefer_mca("orte_enable_recovery", "1");
  prefer_mca("opal_event_include", "epoll");
  prefer_mca("plm_rsh_no_tree_spawn", "1");  // A host that started others would take them with it.
  return {"--allow-run-as-root"};
}

// The launcher starts its daemons with srun. Tasks see none of these changes: their variables are in the
// brief.
void prepare_slurm_step() {
  setenv("SLURM_OVERLAP", "1", 0);       // Or a task's own srun would wait for the launcher's step.
  setenv("SLURM_NO_KILL", "set", 0);     // Or one lost node would end that step on all the others.
  setenv("SLURM_EXPORT_ENV", "ALL", 1);  // After sbatch --export=NONE, the daemons would have no PATH.
  unsetenv("SRUN_EXPORT_ENV");
  // A daemon is one of Slurm's tasks, but its agent is to have all that the job has on the node.
  for (const char* name : {"SLURM_EXACT", "SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK"})
    unsetenv(name);
  // The step would inherit the job's GPUs per task. One figure must do for all nodes, so they must be alike.
  const char* gpus = std::getenv("SLURM_GPUS_ON_NODE");
  const char* tasks = std::getenv("SLURM_TASKS_PER_NODE");
  const bool alike = tasks != nullptr && std::strchr(tasks, ',') == nullptr;
  if (!alike || gpus == nullptr || std::getenv("SLURM_GPUS_PER_TASK") == nullptr) return;
  setenv("SLURM_GPUS_PER_NODE", gpus, 0);
  unsetenv("SLURM_GPUS_PER_TASK");
}

// Even on one host, Open MPI does not start unless it finds ssh; nor does version 5 without a HOME.
void fill_bare_environment() {
  setenv("HOME", "/nonexistent", 0);
  const char* path = std::getenv("PATH");
  const std::string first = path != nullptr ? std::string(path) + ':' : "";
  setenv("PATH", (first + "/usr/bin:/bin").c_str(), 1);
}

}  // namespace

bool Deployment::needs_launcher() const {
  return agents > 1 || !hosts.empty() || is_away_from_allocated_nodes();
}

Words launcher_command(const Deployment& deployment, const LaunchFiles& files) {
  Words words;
  if (deployment.needs_launcher()) {
    prepare_slurm_step();
    fill_bare_environment();
    words = launcher_flags(deployment);
    words.insert(words.begin(), mpiexec_path());
    if (!deployment.hosts.empty()) words.insert(words.end(), {"-host", host_list(deployment)});
    words.insert(words.end(), {"-n", std::to_string(deployment.agents)});
  }
  words.insert(words.end(), {this_program(), "agent", files.folder().path(), std::to_string(files.launch()),
                             std::to_string(deployment.agents)});
  return words;
}

}  // namespace weft
