#pragma once

#include <cstddef>
#include <functional>

// The parallel loops. They call their body once per batch and are compiled once, which keeps TBB's
// templates out of every file that loops.

namespace gasket {

/// The threads that this worker's loops may use.
int thread_count();

/// The calling thread's number, below thread_count().
int thread_index();

/// Calls `body(i)` for each i below `count`, each as a task of its own. A thread tends to get the
/// same run of tasks in every loop of that length.
void parallel_tasks(std::size_t count, const std::function<void(std::size_t)>& body);

/// Calls `body(begin, end)` on slices of [0, count). Slice i starts at i * grain on any number of
/// threads, so results that are kept per slice can be merged in a fixed order.
void parallel_slices(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body);

constexpr std::size_t slice_count(std::size_t count, std::size_t grain) {
  return (count + grain - 1) / grain;
}

/// A grain that suits a few nanoseconds of work per element.
inline constexpr std::size_t light_grain = std::size_t{1} << 14;

/// Calls `body(i)` for each i below `count`, where one call is little work.
template <class Body>
void parallel_each(std::size_t count, const Body& body) {
  const auto slice = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) body(i);
  };
  count <= light_grain ? slice(0, count) : parallel_slices(count, light_grain, slice);
}

}  // namespace gasket
