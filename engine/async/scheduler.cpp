#include <gasket/engine/async/scheduler.hpp>

#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <deque>
#include <mutex>

namespace gasket::detail {
namespace {

class alignas(64) FifoQueue final : public WorkQueue {
 public:
  void push(std::span<Scheduled> entries) override {
    const std::scoped_lock lock(mutex_);
    for (const Scheduled& entry : entries) queue_.push_back(entry.vertex);
  }

  void pop(std::size_t most, std::vector<Index>& vertices) override {
    const std::scoped_lock lock(mutex_);
    const auto end = queue_.begin() + static_cast<std::ptrdiff_t>(std::min(most, queue_.size()));
    vertices.insert(vertices.end(), queue_.begin(), end);
    queue_.erase(queue_.begin(), end);
  }

 private:
  std::mutex mutex_;
  std::deque<Index> queue_;
};

/// A heap for each thread, to which it pushes. A thread pops from whichever has the highest top, so
/// threads seldom meet and the order stays close to exact.
class PriorityQueue final : public WorkQueue {
 public:
  explicit PriorityQueue(int threads) : heaps_(threads) {}

  void push(std::span<Scheduled> entries) override {
    Heap& heap = heaps_[thread_index()];
    const std::scoped_lock lock(heap.mutex);
    for (const Scheduled& entry : entries) {
      // An empty heap's top is minus infinity, and a NaN would break the order.
      heap.entries.push_back({std::fmax(entry.priority, lowest), entry.vertex});
      std::ranges::push_heap(heap.entries, {}, &Scheduled::priority);
    }
    heap.note_top();
  }

  void pop(std::size_t most, std::vector<Index>& vertices) override {
    Heap* best = &heaps_[thread_index()];
    for (Heap& heap : heaps_) {
      if (heap.top.load(std::memory_order_relaxed) > best->top.load(std::memory_order_relaxed)) {
        best = &heap;
      }
    }
    const std::scoped_lock lock(best->mutex);
    for (; most > 0 && !best->entries.empty(); --most) {
      std::ranges::pop_heap(best->entries, {}, &Scheduled::priority);
      vertices.push_back(best->entries.back().vertex);
      best->entries.pop_back();
    }
    best->note_top();
  }

 private:
  static constexpr double lowest = std::numeric_limits<double>::lowest();
  static constexpr double empty = -std::numeric_limits<double>::infinity();

  struct alignas(64) Heap {
    std::mutex mutex;
    std::vector<Scheduled> entries;
    std::atomic<double> top = empty;

    void note_top() {
      top.store(entries.empty() ? empty : entries[0].priority, std::memory_order_relaxed);
    }
  };

  std::vector<Heap> heaps_;
};

/// Goes round the masters in their local order, which follows memory.
class alignas(64) SweepQueue final : public WorkQueue {
 public:
  explicit SweepQueue(Index master_count)
      : waiting_(slice_count(master_count, 64)), occupied_(slice_count(waiting_.size(), 64)) {}

  void push(std::span<Scheduled> entries) override {
    const std::scoped_lock lock(mutex_);
    for (const Scheduled& entry : entries) {
      const Index word = entry.vertex / 64;
      waiting_[word] |= bit(entry.vertex);
      occupied_[word / 64] |= bit(word);
    }
    count_ += entries.size();
  }

  void pop(std::size_t most, std::vector<Index>& vertices) override {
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

  void push(std::span<Scheduled> entries) override {
    while (!entries.empty()) {
      const Index thread = thread_of(entries[0]);
      const std::span<Scheduled> rest = std::ranges::partition(
          entries, [&](const Scheduled& entry) { return thread_of(entry) == thread; });
      queues_[thread]->push(entries.first(entries.size() - rest.size()));
      entries = rest;
    }
  }

  void pop(std::size_t most, std::vector<Index>& vertices) override {
    const std::size_t before = vertices.size();
    for (std::size_t i = 0; i < queues_.size() && vertices.size() == before; ++i) {
      queues_[(thread_index() + i) % queues_.size()]->pop(most, vertices);
    }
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
  if (scheduler == Scheduler::priority) return std::make_unique<PriorityQueue>(threads);
  if (threads > 1) {
    std::vector<std::unique_ptr<WorkQueue>> queues(threads);
    std::ranges::generate(queues, [&] { return make(scheduler, master_count, 1); });
    return std::make_unique<QueuePerThread>(std::move(queues));
  }
  if (scheduler == Scheduler::sweep) return std::make_unique<SweepQueue>(master_count);
  return std::make_unique<FifoQueue>();
}

}  // namespace gasket::detail
