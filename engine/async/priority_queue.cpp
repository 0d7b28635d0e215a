#include <gasket/engine/async/scheduler.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/random.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <deque>
#include <mutex>

namespace gasket::detail {
namespace {

constexpr double no_priority = -std::numeric_limits<double>::infinity();

/// A heap in which entries of one priority mostly share a place, and leave it in the order in which
/// they came. So a program with few distinct priorities pays little more than for a FIFO queue.
class LevelHeap {
 public:
  std::size_t size() const { return size_; }
  double top() const { return places_.empty() ? no_priority : places_[0].priority; }

  void push(Scheduled entry) {
    ++size_;
    Recent& recent = recent_for(entry.priority);
    if (recent.priority != entry.priority) {
      recent = {entry.priority, no_index};
      return add({entry.priority, entry.vertex, no_index});
    }
    if (recent.line == no_index) {
      recent.line = new_line();
      add({entry.priority, no_index, recent.line});
    }
    lines_[recent.line].push_back(entry.vertex);
  }

  Scheduled pop() {
    --size_;
    Place first = places_[0];
    if (first.line != no_index) {
      std::deque<Index>& line = lines_[first.line];
      first.vertex = line.front();
      line.pop_front();
      if (!line.empty()) return {first.priority, first.vertex};
      free_lines_.push_back(first.line);
      Recent& recent = recent_for(first.priority);
      if (recent.line == first.line) recent = {};
    }
    std::ranges::pop_heap(places_, {}, &Place::priority);
    places_.pop_back();
    return {first.priority, first.vertex};
  }

 private:
  /// Of one vertex, or of a line of them.
  struct Place {
    double priority;
    Index vertex;
    Index line;
  };
  /// A priority that has been pushed lately. It gets a line when it comes again.
  struct Recent {
    double priority = no_priority;
    Index line = no_index;
  };

  Recent& recent_for(double priority) {
    return recent_[mix(std::bit_cast<std::uint64_t>(priority)) % recent_.size()];
  }

  void add(Place place) {
    places_.push_back(place);
    std::ranges::push_heap(places_, {}, &Place::priority);
  }

  Index new_line() {
    if (free_lines_.empty()) {
      lines_.emplace_back();
      return static_cast<Index>(lines_.size() - 1);
    }
    const Index line = free_lines_.back();
    free_lines_.pop_back();
    return line;
  }

  std::vector<Place> places_;
  std::deque<std::deque<Index>> lines_;
  std::vector<Index> free_lines_;
  std::array<Recent, 1024> recent_;
  std::size_t size_ = 0;
};

/// A heap for each thread, to which it pushes. A thread pops from whichever has the highest top, so
/// threads seldom meet and the order stays close to exact.
///
/// Only a vertex's highest entry counts. One that it has left behind would otherwise have it
/// updated too early, the next time that it is signalled.
class PriorityQueue final : public WorkQueue {
 public:
  PriorityQueue(Index master_count, int threads) : heaps_(threads), queued_(master_count) {
    for (std::atomic<double>& queued : queued_)
      queued.store(no_priority, std::memory_order_relaxed);
  }

  std::size_t push(std::span<Scheduled> entries) override {
    Heap& heap = heaps_[thread_index()];
    const std::scoped_lock lock(heap.mutex);
    const std::size_t before = heap.entries.size();
    for (Scheduled entry : entries) {
      // A NaN would break the order.
      if (!(entry.priority > no_priority)) entry.priority = std::numeric_limits<double>::lowest();
      if (raise(entry)) heap.entries.push(entry);
    }
    heap.top.store(heap.entries.top(), std::memory_order_relaxed);
    return entries.size() - (heap.entries.size() - before);
  }

  std::size_t pop(std::size_t most, std::vector<Index>& vertices) override {
    Heap* best = &heaps_[thread_index()];
    for (Heap& heap : heaps_) {
      if (heap.top.load(std::memory_order_relaxed) > best->top.load(std::memory_order_relaxed)) {
        best = &heap;
      }
    }
    const std::scoped_lock lock(best->mutex);
    // A batch cannot be overtaken, so it must be a small part of what waits.
    most = std::min(most, 1 + (best->entries.size() / 32));
    std::size_t dropped = 0;
    while (most > 0 && best->entries.size() > 0) {
      auto [priority, vertex] = best->entries.pop();
      std::atomic<double>& queued = queued_[vertex];
      if (queued.load() == priority && queued.compare_exchange_strong(priority, no_priority)) {
        vertices.push_back(vertex);
        --most;
      } else {
        ++dropped;
      }
    }
    best->top.store(best->entries.top(), std::memory_order_relaxed);
    return dropped;
  }

 private:
  struct alignas(64) Heap {
    std::mutex mutex;
    LevelHeap entries;
    std::atomic<double> top = no_priority;
  };

  /// Returns false if the vertex has an entry that is as high.
  bool raise(Scheduled entry) {
    std::atomic<double>& queued = queued_[entry.vertex];
    for (double seen = queued.load(); seen < entry.priority;) {
      if (queued.compare_exchange_weak(seen, entry.priority)) return true;
    }
    return false;
  }

  std::vector<Heap> heaps_;
  std::vector<std::atomic<double>> queued_;  // the priority of each master's entry
};

}  // namespace

std::unique_ptr<WorkQueue> WorkQueue::by_priority(Index master_count, int threads) {
  return std::make_unique<PriorityQueue>(master_count, threads);
}

}  // namespace gasket::detail
