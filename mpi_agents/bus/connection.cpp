#include "mpi_agents/bus/connection.hpp"

#include <algorithm>

namespace weft {
namespace {

constexpr int tries_before_error = 5;
constexpr Seconds first_pause{0.0002};

LetterKind kind_of(std::span<const Word> letter) { return static_cast<LetterKind>(letter.front() >> 32); }
Epoch epoch_of(std::span<const Word> letter) { return static_cast<Epoch>(letter.front()); }

}  // namespace

Connection::Connection(Context& context)
    : context_(context), retry_timer_(context.deferred, [this] { retry(); }) {
  context.bus.serve<Send>(this, [this](const Send& request) { return send(request); });
}

bool Connection::send(const Send& request) {
  if (disconnected_.contains(request.to)) return false;
  wire_.assign(1, Word{static_cast<std::uint8_t>(request.kind)} << 32 | request.epoch);
  wire_.insert(wire_.end(), request.body.begin(), request.body.end());
  if (request.to == context_.self) {
    context_.deferred.soon([this, letter = wire_] { receive(context_.self, letter); });
  } else if (outboxes_.contains(request.to) || !context_.ports.link.send(request.to, wire_)) {
    outboxes_[request.to].letters.push_back(wire_);
    retry_timer_.set_by(context_.now + first_pause);
  }
  return true;
}

void Connection::retry() {
  for (auto& [peer, outbox] : outboxes_) {
    while (!outbox.letters.empty() && context_.ports.link.send(peer, outbox.letters.front())) {
      outbox.letters.pop_front();
      outbox.tries = 0;
    }
    if (outbox.letters.empty()) continue;
    if (++outbox.tries == tries_before_error) {
      context_.deferred.soon([this, peer = peer] { context_.bus.publish(LinkCongested{{}, peer}); });
    }
    retry_timer_.set_by(context_.now + first_pause * (1 << std::min(outbox.tries, 7)));
  }
  std::erase_if(outboxes_, [](const auto& entry) { return entry.second.letters.empty(); });
  if (is_drained()) context_.bus.publish(LinkDrained{{}});
}

template <std::size_t kind>
void Connection::deliver(AgentId sender, std::span<const Word> letter) {
  if constexpr (kind < static_cast<std::size_t>(LetterKind::count)) {
    constexpr auto wanted = static_cast<LetterKind>(kind);
    if (kind_of(letter) != wanted) return deliver<kind + 1>(sender, letter);
    context_.bus.publish(Letter<wanted>{{}, sender, epoch_of(letter), letter.subspan(1)});
  }
}

void Connection::receive(AgentId sender, std::span<const Word> letter) {
  if (disconnected_.contains(sender)) return;
  if (kind_of(letter) < LetterKind::wake || epoch_of(letter) == working_) {
    deliver(sender, letter);
  } else if (epoch_of(letter) > last_opened_) {
    early_.emplace_back(sender, std::vector(letter.begin(), letter.end()));
  }
}

void Connection::open(Epoch epoch) {
  working_ = epoch;
  last_opened_ = std::max(last_opened_, epoch);
  for (const auto& [sender, letter] : std::exchange(early_, {})) receive(sender, letter);
}

void Connection::disconnect(AgentId peer) {
  disconnected_.insert(peer);
  outboxes_.erase(peer);
}

}  // namespace weft
