#include <gasket/base/parallel.hpp>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace gasket {

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

int thread_index() { return std::max(0, tbb::this_task_arena::current_thread_index()); }

void parallel_tasks(std::size_t count, const std::function<void(std::size_t)>& body) {
  const auto threads = std::min(count, static_cast<std::size_t>(thread_count()));
  if (threads <= 1) {
    for (std::size_t i = 0; i < count; ++i) body(i);
    return;
  }
  // Tasks are dealt from one counter, so that long ones, which callers put first, start first.
  std::atomic<std::size_t> next = 0;
  const auto take_tasks = [&](std::size_t /*thread*/) {
    for (std::size_t i = next++; i < count; i = next++) {
      if (tbb::is_current_task_group_canceling()) return;
      body(i);
    }
  };
  // Otherwise an exception in an outer loop would make this one return as if it were done.
  tbb::task_group_context own_failures_only(tbb::task_group_context::isolated);
  // Without isolation, a thread that waits for an inner loop could take up an outer task and
  // disturb its own scratch space.
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(std::size_t{0}, threads, take_tasks, own_failures_only); });
}

void parallel_slices(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body) {
  parallel_tasks(slice_count(count, grain), [&](std::size_t slice) {
    body(slice * grain, std::min(count, (slice + 1) * grain));
  });
}

}  // namespace gasket
