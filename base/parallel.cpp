#include <gasket/base/parallel.hpp>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

// ThreadSanitizer's own, and null in a program without it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_release(void* address);
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
// NOLINTEND(readability-identifier-naming)

namespace gasket {
namespace {

/// Tells ThreadSanitizer, which cannot see into TBB, that a loop's tasks follow its start and
/// precede its end. It still sees races between tasks. This file itself is never instrumented.
class ForkJoin {
 public:
  ForkJoin() { announce(__tsan_release, fork_); }
  ForkJoin(const ForkJoin&) = delete;
  ForkJoin& operator=(const ForkJoin&) = delete;
  ~ForkJoin() { announce(__tsan_acquire, join_); }

  auto around(const auto& task) {
    return [this, &task](std::size_t thread) {
      announce(__tsan_acquire, fork_);
      try {
        task(thread);
      } catch (...) {
        announce(__tsan_release, join_);
        throw;
      }
      announce(__tsan_release, join_);
    };
  }

 private:
  static void announce(void (*hook)(void*), std::size_t& point) {
    if (hook != nullptr) hook(&point);
  }

  std::size_t fork_ = 0;
  std::size_t join_ = 0;
};

/// Gives each thread the same run of tasks in every loop, so that what it touched last time is
/// still in its own cache. A thread that has finished takes from the far end of the others' runs.
class Dealer {
 public:
  Dealer(std::size_t count, int threads) : runs_(threads) {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      runs_[i].front = count * i / runs_.size();
      runs_[i].back = count * (i + 1) / runs_.size();
      runs_[i].left = static_cast<std::ptrdiff_t>(runs_[i].back - runs_[i].front);
    }
  }

  std::optional<std::size_t> next(int thread) {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      Run& run = runs_[(thread + i) % runs_.size()];
      if (run.left <= 0) continue;
      if (--run.left >= 0) return i == 0 ? run.front++ : --run.back;
    }
    return std::nullopt;
  }

 private:
  struct alignas(64) Run {
    std::atomic<std::ptrdiff_t> left;
    std::atomic<std::size_t> front;
    std::atomic<std::size_t> back;
  };
  std::vector<Run> runs_;
};

}  // namespace

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

int thread_index() { return std::max(0, tbb::this_task_arena::current_thread_index()); }

void parallel_tasks(std::size_t count, const std::function<void(std::size_t)>& body) {
  const auto threads = std::min(count, static_cast<std::size_t>(thread_count()));
  if (threads <= 1) {
    for (std::size_t i = 0; i < count; ++i) body(i);
    return;
  }
  Dealer dealer(count, thread_count());
  const auto take_tasks = [&](std::size_t /*thread*/) {
    const int thread = thread_index();
    while (const std::optional<std::size_t> task = dealer.next(thread)) {
      if (tbb::is_current_task_group_canceling()) return;
      body(*task);
    }
  };
  // Otherwise an exception in an outer loop would make this one return as if it were done.
  tbb::task_group_context own_failures_only(tbb::task_group_context::isolated);
  ForkJoin order;
  // Without isolation, a thread that waits for an inner loop could take up an outer task and
  // disturb its own scratch space.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, threads, order.around(take_tasks), own_failures_only);
  });
}

void parallel_slices(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body) {
  parallel_tasks(slice_count(count, grain), [&](std::size_t slice) {
    body(slice * grain, std::min(count, (slice + 1) * grain));
  });
}

}  // namespace gasket
