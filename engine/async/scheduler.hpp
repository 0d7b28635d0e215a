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

  // Only the priority queue is ever given a vertex that it holds already. It drops all entries of a
  // vertex but one, and both of these return how many they have dropped.

  /// May reorder `entries`.
  virtual std::size_t push(std::span<Scheduled> entries) = 0;
  /// Appends up to `most` vertices.
  virtual std::size_t pop(std::size_t most, std::vector<Index>& vertices) = 0;

 private:
  static std::unique_ptr<WorkQueue> by_priority(Index master_count, int threads);
};

}  // namespace gasket::detail
