#pragma once

#include <gasket/base/bytes.hpp>
#include <gasket/engine/column.hpp>
#include <gasket/engine/kernel/traits.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

namespace gasket::detail {

/// False where it cannot be told.
template <class T>
bool same(const T& a, const T& b) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): padding can only make them differ
    return std::is_empty_v<T> || std::memcmp(&a, &b, sizeof(T)) == 0;
  } else if constexpr (PlainRun<T>) {
    return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
  } else {
    return false;
  }
}

/// Each vertex's combined message. Any threads may use it at once.
template <Combiner C>
class Mailboxes {
  using Type = typename C::Type;

 public:
  explicit Mailboxes(std::size_t count)
      : boxes_(std::is_empty_v<Type> ? 0 : count, C::identity()) {}

  /// Returns whether the message may have changed.
  template <class Term>
  bool add(Index vertex, const Term& term) {
    if constexpr (Word<Type>) {
      const std::atomic_ref box(boxes_[vertex]);
      for (Type seen = box.load();;) {
        Type sum = seen;
        C::add(sum, term);
        if (same(sum, seen)) return false;
        if (box.compare_exchange_weak(seen, sum)) return true;
      }
    } else if constexpr (std::is_empty_v<Type>) {
      return false;
    } else {
      const std::scoped_lock lock(lock_of(vertex));
      C::add(boxes_[vertex], term);
      return true;
    }
  }

  Type take(Index vertex) {
    if constexpr (Word<Type>) {
      return std::atomic_ref(boxes_[vertex]).exchange(C::identity());
    } else if constexpr (std::is_empty_v<Type>) {
      return {};
    } else {
      const std::scoped_lock lock(lock_of(vertex));
      return std::exchange(boxes_[vertex], C::identity());
    }
  }

  template <class Read>
  auto peek(Index vertex, const Read& read) {
    if constexpr (Word<Type>) {
      return read(std::atomic_ref(boxes_[vertex]).load());
    } else {
      const std::scoped_lock lock(lock_of(vertex));
      return read(boxes_[vertex]);
    }
  }

  /// Only while no thread is adding.
  Type* data() { return boxes_.data(); }

 private:
  std::mutex& lock_of(Index vertex) { return locks_[vertex % locks_.size()]; }

  Column<Type> boxes_;
  std::array<std::mutex, Word<Type> || std::is_empty_v<Type> ? 1 : 251> locks_;
};

}  // namespace gasket::detail
