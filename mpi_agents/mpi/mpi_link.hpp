// Letters and signs of life between ranks, by non-blocking MPI. Any OS thread may hand in a letter; only the
// one that started MPI calls the rest.
#pragma once

#include <mpi.h>

#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "mpi_agents/mpi/fabric.hpp"

namespace weft {

class MpiLink final : public Link {
 public:
  // Collective.
  explicit MpiLink(Session& session);

  bool send(AgentId to, std::span<const Word> letter) override;

  Doorbell& doorbell() { return *own_bell_; }
  // Sends what was handed in, and adds what has arrived to `letters`. True if there was work for the agent.
  bool exchange(std::vector<Envelope>& letters);
  // Tells a rank that operations on its window are coming, so that it polls quickly for a while.
  void knock(AgentId owner);
  // Asks a rank that shares no memory with this one for a sign of life.
  void probe(AgentId agent);
  std::uint64_t pulse(AgentId agent) const;

  // From now on nothing more is sent.
  void close() { closed_ = true; }
  // Once all links are closed, the sum of this over the ranks falls to 0 when no message is under way.
  std::int64_t under_way() const { return sent_less_received_ + std::ssize(send_requests_); }

  // Whether every rank that writes to this one also rings.
  bool always_rung() const { return always_rung_; }
  bool has_unsent() const { return !send_requests_.empty(); }
  bool expects_letters() const { return !arriving_.empty() || letters_rung_in_ < own_bell_->letters; }

 private:
  enum Tag : int { letter_tag = 1, knock_tag, ping_tag, pong_tag };

  struct Parcel {
    Envelope letter;
    Tag tag;
  };
  struct Arrival : Parcel {
    MPI_Request request = MPI_REQUEST_NULL;
  };
  struct Peer {
    Doorbell* bell = nullptr;
    std::uint64_t heard = 0;
    Seconds knocked = -never;
  };

  bool reserve_send(AgentId to);
  void send_signal(AgentId to, Tag tag);
  void start_send(Parcel parcel);
  void finish_sends();
  void start_receives();
  bool finish_receives(std::vector<Envelope>& letters);

  MPI_Comm ranks_;
  Doorbell private_bell_;
  Doorbell* own_bell_ = &private_bell_;
  bool always_rung_ = false;
  bool closed_ = false;
  std::int64_t sent_less_received_ = 0;
  std::unordered_map<std::uint32_t, Peer> peers_;
  std::uint64_t letters_rung_in_ = 0;
  std::list<Arrival> arriving_;
  std::vector<MPI_Request> send_requests_;
  std::vector<Parcel> sending_;

  std::mutex mutex_;  // Guards what follows.
  std::vector<Envelope> outbox_;
  std::unordered_map<std::uint32_t, std::uint32_t> outstanding_;
};

}  // namespace weft
