#include "mpi_agents/mpi/rma_window.hpp"

#include <algorithm>

#include "mpi_agents/mpi/handles.hpp"

namespace weft {
namespace {

MPI_Op mpi_op(WindowOp::Kind kind) {
  switch (kind) {
    case WindowOp::Kind::fetch_or:
      return MPI_BOR;
    case WindowOp::Kind::fetch_add:
      return MPI_SUM;
    case WindowOp::Kind::fetch_min:
      return MPI_MIN;
    default:
      return MPI_NO_OP;
  }
}

}  // namespace

std::unique_ptr<RmaWindow> RmaWindow::open(Session& session, MpiLink& link, std::size_t capacity_words) {
  Session::Handles& handles = session.handles();
  MPI_Win window = MPI_WIN_NULL;
  void* base = nullptr;
  const int code = MPI_Win_allocate(static_cast<MPI_Aint>(capacity_words * sizeof(Word)), sizeof(Word),
                                    MPI_INFO_NULL, handles.all, static_cast<void*>(&base), &window);
  if (!session.all_agree(code == MPI_SUCCESS)) return nullptr;
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  require_mpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, window), "lock the window");
  handles.windows.push_back(window);
  handles.locked = window;
  return std::make_unique<RmaWindow>(window, std::span(static_cast<Word*>(base), capacity_words),
                                     session.rank(), link);
}

RmaWindow::RmaWindow(MPI_Win window, std::span<Word> own, AgentId self, MpiLink& link)
    : window_(window), own_(own), self_(self), link_(link) {}

void RmaWindow::reset(std::span<const Word> words) {
  std::ranges::copy(words, own_.begin());
  holds_a_board_ = !words.empty();
  was_reset_ = true;
}

bool RmaWindow::apply(std::span<const WindowOp> ops, std::span<Word> fetched, Callback done) {
  if (ops.empty()) return true;
  {
    const std::scoped_lock lock(mutex_);
    handed_in_.push_back({.ops = {ops.begin(), ops.end()}, .fetched = fetched, .done = std::move(done)});
  }
  link_.doorbell().ring();
  return false;
}

void RmaWindow::start(Batch& batch) {
  std::size_t count = 0;
  for (const WindowOp& op : batch.ops) count += op.count;
  batch.fetched = batch.fetched.first(count);
  batch.words.resize(count + batch.ops.size());
  Word* result = batch.words.data();
  Word* scratch = result + count;
  const auto issue = [&](const WindowOp& op, MPI_Op operation, Word* into) {
    const int words = static_cast<int>(op.count);
    const bool reads = operation == MPI_NO_OP;
    MPI_Request& request = batch.requests.emplace_back(MPI_REQUEST_NULL);
    return MPI_Rget_accumulate(&op.operand, reads ? 0 : 1, MPI_UINT64_T, into, words, MPI_UINT64_T,
                               static_cast<int>(op.owner), static_cast<MPI_Aint>(op.address), words,
                               MPI_UINT64_T, operation, window_, &request) == MPI_SUCCESS;
  };
  for (const WindowOp& op : batch.ops) {
    if (op.owner != self_) link_.knock(op.owner);
    bool sound = issue(op, mpi_op(op.kind), result);
    // A finished request does not promise that the owner's word has changed. A later read of it does.
    if (op.kind != WindowOp::Kind::read) sound &= issue(op, MPI_NO_OP, scratch++);
    if (!sound) batch.done = nullptr;  // As with a dead owner, no answer comes.
    result += op.count;
  }
}

bool RmaWindow::exchange(std::vector<Callback>& due) {
  std::list<Batch> fresh;
  {
    const std::scoped_lock lock(mutex_);
    fresh.swap(handed_in_);
  }
  if (was_reset_.exchange(false)) MPI_Win_sync(window_);
  bool moved = !fresh.empty();
  for (Batch& batch : fresh) start(batch);
  under_way_.splice(under_way_.end(), fresh);
  under_way_.remove_if([&](Batch& batch) {
    int finished = 0;
    const int count = static_cast<int>(batch.requests.size());
    if (MPI_Testall(count, batch.requests.data(), &finished, MPI_STATUSES_IGNORE) != MPI_SUCCESS)
      batch.done = nullptr;
    if (finished == 0) return false;
    moved = true;
    if (!batch.done) return true;
    due.emplace_back([words = std::move(batch.words), fetched = batch.fetched, done = std::move(batch.done)] {
      std::copy_n(words.begin(), fetched.size(), fetched.begin());
      done();
    });
    return true;
  });
  return moved;
}

}  // namespace weft
