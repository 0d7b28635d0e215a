#pragma once

#include <gasket/graph/shard.hpp>

#include <atomic>
#include <vector>

namespace gasket::detail {

/// One vertex's progress towards its lock.
struct LockAttempt {
  Index vertex = no_index;
  Index blocker = no_index;  ///< the neighbour that it last had to wait for
  EdgeIndex checked = 0;     ///< neighbours that have been seen free since it raised its flag
  bool flagged = false;
};

/// Keeps neighbours on one shard from holding their locks at once. It is Burns' one-bit algorithm
/// (1978): raise your flag, then wait until each neighbour's is down, lowering your own meanwhile
/// if that neighbour outranks you. Hubs outrank small vertices, which could otherwise starve them.
///
/// Nothing blocks: a thread whose attempt fails does other work, and tries again later.
class ScopeLocks {
 public:
  explicit ScopeLocks(const Shard& shard);

  bool try_lock(LockAttempt& attempt);
  void unlock(Index vertex) { flags_[vertex].store(false, std::memory_order_release); }

 private:
  bool outranks(Index vertex, Index other) const;

  const Rows* in_;
  const Rows* out_;
  std::vector<std::atomic<bool>> flags_;
};

}  // namespace gasket::detail
