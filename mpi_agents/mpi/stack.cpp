#include "mpi_agents/mpi/stack.hpp"

#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string_view>

namespace weft {
namespace {

std::optional<std::uint32_t> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return std::nullopt;
  return std::strtoul(text, nullptr, 10);
}

// The text after `name =` in a file of Open MPI parameters.
std::optional<std::string> parameter_in(const std::string& path, std::string_view name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const auto equals = line.find('=');
    std::string key;
    std::istringstream(line.substr(0, equals)) >> key;
    if (key == name && equals != std::string::npos) return line.substr(equals + 1);
  }
  return std::nullopt;
}

// The components of a framework that Debian's package switches off, as "^a,b". Empty for any other choice,
// and for any other build, whose settings may lie anywhere.
std::string excluded_by_debian(std::string_view framework) {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  if (std::string_view(version.data()).find("Debian") == std::string_view::npos) return "";
  std::string chosen = parameter_in("/etc/openmpi/openmpi-mca-params.conf", framework).value_or("");
  std::erase_if(chosen, [](char letter) { return letter == ' ' || letter == '\t'; });
  return chosen.starts_with('^') ? chosen : "";
}

// Omni-Path and True Scale adapters are listed there too.
bool has_rdma_adapter() {
  std::error_code missing;
  return std::filesystem::directory_iterator("/sys/class/infiniband", missing) !=
         std::filesystem::directory_iterator();
}

}  // namespace

MpiStack mpi_stack() {
#ifdef OMPI_MAJOR_VERSION
  return OMPI_MAJOR_VERSION < 5 ? MpiStack::open_mpi_4 : MpiStack::open_mpi_5;
#else
  return MpiStack::mpich;
#endif
}

std::string mpiexec_path() { return access(WEFT_MPIEXEC, X_OK) == 0 ? WEFT_MPIEXEC : "mpiexec"; }

std::optional<LaunchedRank> launched_rank() {
  // The shell of `srun --pty` is one task of a step whose other tasks run no Weft.
  if (number_in("SLURM_PTY_PORT") && !number_in("OMPI_COMM_WORLD_SIZE") && !number_in("PMI_SIZE")) return {};
  // A batch script has SLURM_PROCID too, but no step.
  constexpr std::array<std::array<const char*, 2>, 3> conventions{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  for (const auto& [rank_variable, size_variable] : conventions) {
    const auto rank = number_in(rank_variable);
    const auto size = number_in(size_variable);
    if (rank && size)
      return LaunchedRank{*rank, *size, !std::string_view(rank_variable).starts_with("SLURM")};
  }
  return std::nullopt;
}

void prefer_mca(const std::string& name, const std::string& value) {
  const char* home = std::getenv("HOME");
  if (home != nullptr && parameter_in(std::string(home) + "/.openmpi/mca-params.conf", name)) return;
  setenv(("OMPI_MCA_" + name).c_str(), value.c_str(), 0);
}

bool owes_launcher_a_farewell() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0 && mpi_stack() == MpiStack::mpich;
}

void tune_mpi_stack() {
  if (mpi_stack() == MpiStack::mpich) return;
  const auto size = number_in("OMPI_COMM_WORLD_SIZE");
  if (size && size == number_in("OMPI_COMM_WORLD_LOCAL_SIZE")) {
    prefer_mca("pml", "ob1");  // Probing for fabrics takes 0.2 s, and one host needs none.
  } else {
    prefer_mca("mpi_event_tick_rate", "1");  // Or sockets are read only every 10 ms once a peer has died.
  }
  if (mpi_stack() != MpiStack::open_mpi_4) return;
  // With poll(), a send to a peer that has just died can spin for ever.
  prefer_mca("opal_event_include", "epoll");
  // The only one-sided component that reaches other hosts over TCP.
  if (excluded_by_debian("osc").find("pt2pt") != std::string::npos) prefer_mca("osc", "sm,pt2pt");
  // Merely loading the PSM libraries takes 0.2 s.
  if (const std::string excluded = excluded_by_debian("mtl"); !excluded.empty() && !has_rdma_adapter())
    prefer_mca("mtl", excluded + ",psm,psm2");
}

}  // namespace weft
