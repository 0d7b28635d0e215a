#pragma once

#include <gasket/base/parallel.hpp>

#include <vector>

namespace gasket {

/// A T for each of the worker's threads, on cache lines of its own.
template <class T>
class PerThread {
 public:
  PerThread() : slots_(thread_count()) {}

  T& mine() { return slots_[thread_index()].value; }

  template <class Visit>
  void for_each(const Visit& visit) {
    for (Slot& slot : slots_) visit(slot.value);
  }

 private:
  struct alignas(64) Slot {
    T value{};
  };
  std::vector<Slot> slots_;
};

}  // namespace gasket
