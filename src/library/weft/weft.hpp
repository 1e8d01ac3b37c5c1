// Weft as a library: an MPI program builds a graph of functions, and runs it on its own communicator.
//
//   weft::Workflow flow("tiles");
//   const weft::Tasks tiles = flow.add_array("tile", 1000, [](const weft::Call& call) { draw(call.index); });
//   flow.order(tiles, flow.add("merge", [](const weft::Call&) { merge(); }));
//   const weft::Report report = flow.run(MPI_COMM_WORLD);
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace weft {
inline namespace v1 {

// What a function is told about the attempt that it is called for.
struct Call {
  std::size_t index = 0;  // In its array; 0 for a single task.
  unsigned attempt = 1;
  int rank = 0;
  // Turns true when the run or the job is cancelled. A long function should then throw.
  std::function<bool()> cancelled;
};

// It runs on a worker OS thread of any rank, beside other functions. To fail, it throws.
using Function = std::function<void(const Call&)>;

struct Needs {
  double cpus = 1;
  std::int64_t memory_bytes = 0;
  double work_seconds = -1;  // Negative: learnt while the workflow runs.
  unsigned retries = 0;
  int priority = 0;
};

// One task, or those of an array.
class Tasks {
 public:
  std::size_t size() const { return size_; }
  // Throws std::out_of_range.
  Tasks operator[](std::size_t index) const;

 private:
  friend class Workflow;
  Tasks(std::uint32_t first, std::uint32_t size) : first_(first), size_(size) {}

  std::uint32_t first_;
  std::uint32_t size_;
};

// Those of rank 0 count.
struct Choices {
  std::string out;                 // The run folder; by default a new one under weft-runs/.
  bool resume = false;             // Skip what succeeded in `out`.
  double cpus = 0;                 // Of each rank; by default its share of the host's.
  std::int64_t memory_bytes = 0;   // Likewise.
  double deadline_seconds = -1;    // After the start. Negative: none.
  std::uint32_t max_failures = 0;  // Start nothing more after so many. 0: no limit.
};

struct Report {
  struct Fault {
    std::string task;
    std::string message;  // What its exception said.
  };

  int status = 0;  // As the exit status of `weft run`: 0 if every task succeeded in time.
  std::string out;
  double makespan_seconds = 0;
  std::uint64_t done = 0, failed = 0, skipped = 0, cancelled = 0, pending = 0;
  std::vector<Fault> faults;  // The first hundred.
};

// Every rank builds the same workflow. Wrong arguments throw std::invalid_argument.
class Workflow {
 public:
  explicit Workflow(std::string name);
  Workflow(Workflow&&) noexcept;
  Workflow& operator=(Workflow&&) noexcept;
  ~Workflow();

  Tasks add(std::string name, Function function, const Needs& needs = {});
  // The tasks are name[0] to name[count - 1].
  Tasks add_array(std::string name, std::size_t count, Function function, const Needs& needs = {});
  // No task of `later` starts until all of `earlier` have succeeded.
  void order(Tasks earlier, Tasks later);

  // Collective, and from the OS thread that may call MPI. Every rank gets the same report, or throws the same
  // std::runtime_error if the workflow cannot start: a cycle, a task too large, a folder that is taken.
  Report run(MPI_Comm ranks, const Choices& choices = {}) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace v1
}  // namespace weft
