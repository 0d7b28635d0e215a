#include <gasket/engine/async/scope_locks.hpp>

namespace gasket::detail {

ScopeLocks::ScopeLocks(const Shard& shard)
    : in_(&shard.rows(Edges::in)), out_(&shard.rows(Edges::out)), flags_(shard.vertex_count()) {}

bool ScopeLocks::outranks(Index vertex, Index other) const {
  const auto rank = [&](Index of) { return std::pair((*in_)[of].size() + (*out_)[of].size(), of); };
  return rank(vertex) > rank(other);
}

bool ScopeLocks::try_lock(LockAttempt& attempt) {
  if (attempt.blocker != no_index && flags_[attempt.blocker].load()) return false;
  const Index vertex = attempt.vertex;
  if (!attempt.flagged) {
    // The flag is still up if this replica has not yet heard the end of the vertex's last update.
    if (flags_[vertex].exchange(true)) return false;
    attempt.flagged = true;
    attempt.checked = 0;
  }
  std::size_t before = 0;
  for (const std::span<const Index> row : {(*in_)[vertex], (*out_)[vertex]}) {
    for (std::size_t i = attempt.checked - std::min<std::size_t>(attempt.checked, before);
         i < row.size(); ++i) {
      if (!flags_[row[i]].load() || row[i] == vertex) continue;
      attempt.blocker = row[i];
      attempt.checked = static_cast<EdgeIndex>(before + i);
      if (outranks(row[i], vertex)) {
        unlock(vertex);
        attempt.flagged = false;
      }
      return false;
    }
    before = row.size();
  }
  return true;
}

}  // namespace gasket::detail
