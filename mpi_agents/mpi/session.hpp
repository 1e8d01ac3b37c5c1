// The ranks of a launch, and the collective calls that they make while starting. None is safe after a death.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "jobs/ids.hpp"
#include "jobs/image.hpp"
#include "jobs/seconds.hpp"

namespace weft {

class Session {
 public:
  // One rank, which never calls MPI.
  static Session alone();
  // Starts MPI, and joins all the ranks that were launched.
  static Session of_world();
  // Joins the ranks of a running program's communicator, given as by MPI_Comm_c2f.
  static Session of_communicator(int handle);

  Session(Session&&) noexcept;
  // Releases nothing that needs the other ranks, since one may be dead: see `close`.
  ~Session();

  AgentId rank() const { return rank_; }
  std::uint32_t size() const { return size_; }
  // The ranks on this host, rising, and this one's place among them.
  std::span<const AgentId> neighbours() const { return neighbours_; }
  std::uint32_t host_rank() const { return host_rank_; }
  bool on_one_host() const { return neighbours_.size() == size_; }

  // Sleeps, where MPI's own would spin on a CPU that the awaited rank could use.
  void barrier();
  bool all_agree(bool vote);
  // Rank 0's image, on every rank.
  Image broadcast(const Image& image);
  // On rank 0, every rank's image in rank order; elsewhere nothing.
  std::vector<Image> gather(const Image& image);
  // What to add to host_time() here to get host_time() at rank 0.
  Seconds clock_offset();

  // `bytes` for each neighbour, which all of them can address until `close`. Empty, on all of them, if the
  // host cannot provide that. Collective over the host.
  std::vector<std::byte*> share_memory(std::size_t bytes);

  // A sum over the ranks that does not block: ask again until it comes. The first call's `own` counts.
  std::optional<std::int64_t> try_sum(std::int64_t own);
  // Collective. Ends MPI if this session started it.
  void close();

  struct Handles;
  Handles& handles() { return *handles_; }

 private:
  Session();

  std::unique_ptr<Handles> handles_;
  AgentId rank_;
  std::uint32_t size_ = 1;
  std::uint32_t host_rank_ = 0;
  std::vector<AgentId> neighbours_{AgentId(0)};
};

}  // namespace weft
