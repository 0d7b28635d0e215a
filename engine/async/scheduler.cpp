#include <gasket/engine/async/scheduler.hpp>

#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>

namespace gasket::detail {
namespace {

class alignas(64) FifoQueue final : public WorkQueue {
 public:
  std::size_t push(std::span<Scheduled> entries) override {
    const std::scoped_lock lock(mutex_);
    for (const Scheduled& entry : entries) queue_.push_back(entry.vertex);
    return 0;
  }

  std::size_t pop(std::size_t most, std::vector<Index>& vertices) override {
    const std::scoped_lock lock(mutex_);
    const auto end = queue_.begin() + static_cast<std::ptrdiff_t>(std::min(most, queue_.size()));
    vertices.insert(vertices.end(), queue_.begin(), end);
    queue_.erase(queue_.begin(), end);
    return 0;
  }

 private:
  std::mutex mutex_;
  std::deque<Index> queue_;
};

/// Goes round the masters in their local order, which follows memory.
class alignas(64) SweepQueue final : public WorkQueue {
 public:
  explicit SweepQueue(Index master_count)
      : waiting_(slice_count(master_count, 64)), occupied_(slice_count(waiting_.size(), 64)) {}

  std::size_t push(std::span<Scheduled> entries) override {
    const std::scoped_lock lock(mutex_);
    for (const Scheduled& entry : entries) {
      const Index word = entry.vertex / 64;
      waiting_[word] |= bit(entry.vertex);
      occupied_[word / 64] |= bit(word);
    }
    count_ += entries.size();
    return 0;
  }

  std::size_t pop(std::size_t most, std::vector<Index>& vertices) override {
    const std::scoped_lock lock(mutex_);
    most = std::min(most, count_);
    count_ -= most;
    while (most > 0) {
      if (next_ / 64 >= waiting_.size()) next_ = 0;
      const std::size_t word = next_ / 64;
      const std::uint64_t ahead = waiting_[word] >> next_ % 64;
      if (ahead == 0) {
        next_ = next_occupied(word + 1) * 64;
        continue;
      }
      next_ += std::countr_zero(ahead);
      waiting_[word] ^= bit(next_);
      if (waiting_[word] == 0) occupied_[word / 64] ^= bit(word);
      vertices.push_back(static_cast<Index>(next_++));
      --most;
    }
    return 0;
  }

 private:
  static std::uint64_t bit(std::size_t position) { return std::uint64_t{1} << position % 64; }

  /// The first word from `word` on that is not empty, or one past the last.
  std::size_t next_occupied(std::size_t word) const {
    for (; word < waiting_.size(); word = (word / 64 + 1) * 64) {
      const std::uint64_t ahead = occupied_[word / 64] >> word % 64;
      if (ahead != 0) return word + std::countr_zero(ahead);
    }
    return word;
  }

  std::mutex mutex_;
  std::vector<std::uint64_t> waiting_;   // a bit for each master
  std::vector<std::uint64_t> occupied_;  // a bit for each word of those
  std::size_t count_ = 0;
  std::size_t next_ = 0;
};

/// A queue for each thread, over stretches of masters that are dealt out in turn, so that threads
/// seldom write the same cache lines. A thread whose queue is empty takes from the others.
class QueuePerThread final : public WorkQueue {
 public:
  explicit QueuePerThread(std::vector<std::unique_ptr<WorkQueue>> queues)
      : queues_(std::move(queues)) {}

  std::size_t push(std::span<Scheduled> entries) override {
    while (!entries.empty()) {
      const Index thread = thread_of(entries[0]);
      const std::span<Scheduled> rest = std::ranges::partition(
          entries, [&](const Scheduled& entry) { return thread_of(entry) == thread; });
      queues_[thread]->push(entries.first(entries.size() - rest.size()));
      entries = rest;
    }
    return 0;
  }

  std::size_t pop(std::size_t most, std::vector<Index>& vertices) override {
    const std::size_t before = vertices.size();
    for (std::size_t i = 0; i < queues_.size() && vertices.size() == before; ++i) {
      queues_[(thread_index() + i) % queues_.size()]->pop(most, vertices);
    }
    return 0;
  }

 private:
  static constexpr Index stretch = 1 << 13;
  Index thread_of(const Scheduled& entry) const {
    return entry.vertex / stretch % static_cast<Index>(queues_.size());
  }

  std::vector<std::unique_ptr<WorkQueue>> queues_;
};

}  // namespace

std::unique_ptr<WorkQueue> WorkQueue::make(Scheduler scheduler, Index master_count, int threads) {
  if (scheduler == Scheduler::priority) return by_priority(master_count, threads);
  if (threads > 1) {
    std::vector<std::unique_ptr<WorkQueue>> queues(threads);
    std::ranges::generate(queues, [&] { return make(scheduler, master_count, 1); });
    return std::make_unique<QueuePerThread>(std::move(queues));
  }
  if (scheduler == Scheduler::sweep) return std::make_unique<SweepQueue>(master_count);
  return std::make_unique<FifoQueue>();
}

}  // namespace gasket::detail
