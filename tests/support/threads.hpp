#pragma once

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

namespace gasket::test {

/// Calls `body` with exactly `threads` threads for its loops, however many cores there are.
auto on_threads(int threads, const auto& body) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute(body);
}

}  // namespace gasket::test
