#include "mpi_agents/mpi/atomic_window.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

namespace weft {
namespace {

Word fetch_and_apply(const WindowOp& op, Word& target) {
  const std::atomic_ref word(target);
  if (op.kind == WindowOp::Kind::fetch_or) return word.fetch_or(op.operand);
  if (op.kind == WindowOp::Kind::fetch_add) return word.fetch_add(op.operand);
  return word.load();
}

class AtomicWindow : public Window {
 public:
  bool apply(std::span<const WindowOp> ops, std::span<Word> fetched, Callback) final {
    Word* next = fetched.data();
    for (const WindowOp& op : ops) {
      Word* const words = owners_[op.owner] + op.address;
      for (std::uint32_t nth = 0; nth < op.count; ++nth) *next++ = fetch_and_apply(op, words[nth]);
    }
    return true;
  }
  bool is_immediate(AgentId) const final { return true; }

 protected:
  std::vector<Word*> owners_;
};

class LoneWindow final : public AtomicWindow {
 public:
  std::size_t capacity_words() const override { return std::numeric_limits<std::size_t>::max(); }
  void reset(std::span<const Word> words) override {
    words_.assign(words.begin(), words.end());
    owners_ = {words_.data()};
  }

 private:
  std::vector<Word> words_;
};

class SharedWindow final : public AtomicWindow {
 public:
  SharedWindow(std::span<std::byte* const> parts, AgentId self, std::size_t capacity_words)
      : self_(self), capacity_words_(capacity_words) {
    for (std::byte* part : parts) owners_.push_back(reinterpret_cast<Word*>(part));
  }
  std::size_t capacity_words() const override { return capacity_words_; }
  void reset(std::span<const Word> words) override {
    std::ranges::copy(words, owners_[self_]);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

 private:
  AgentId self_;
  std::size_t capacity_words_;
};

}  // namespace

std::unique_ptr<Window> make_lone_window() { return std::make_unique<LoneWindow>(); }

std::unique_ptr<Window> make_shared_window(Session& session, std::size_t capacity_words) {
  const auto parts = session.share_memory(capacity_words * sizeof(Word));
  if (parts.empty()) return nullptr;
  return std::make_unique<SharedWindow>(parts, session.rank(), capacity_words);
}

}  // namespace weft
