#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/graph/ids.hpp>

#include <memory>
#include <span>
#include <vector>

namespace gasket::detail {

struct Scheduled {
  double priority;
  Index vertex;
};

/// The masters that wait for an update. Any threads may use it at once, a batch at a time.
class WorkQueue {
 public:
  static std::unique_ptr<WorkQueue> make(Scheduler scheduler, Index master_count, int threads);
  virtual ~WorkQueue() = default;

  /// Only the priority queue is ever given a vertex that it holds already. May reorder `entries`.
  virtual void push(std::span<Scheduled> entries) = 0;
  /// Appends up to `most` vertices.
  virtual void pop(std::size_t most, std::vector<Index>& vertices) = 0;
};

}  // namespace gasket::detail
