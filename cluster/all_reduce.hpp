#pragma once

#include <gasket/cluster/cluster.hpp>

#include <cstddef>
#include <functional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

// Collectives on arrays of any length. Those of collectives.hpp send each whole value to every
// worker; with these, what a worker sends does not grow with the number of workers. Every worker
// makes the same calls in the same order. On one worker they touch nothing.

namespace gasket {
namespace detail {

/// Merges `count` elements of two arrays. `totals` may be either of them.
using MergeElements =
    std::function<void(void* totals, const void* left, const void* right, std::size_t count)>;

void all_reduce_elements(Cluster& cluster, std::span<std::byte> bytes, std::size_t element_size,
                         const MergeElements& merge);
void broadcast_bytes(Cluster& cluster, std::span<std::byte> bytes, int root);
/// `make_room` gets the size of all workers' bytes together, on the workers that receive them.
void concatenate_bytes(Cluster& cluster, std::span<const std::byte> mine, bool everywhere,
                       const std::function<void*(std::size_t)>& make_room);

template <class Range>
auto concatenate(Cluster& cluster, const Range& mine, bool everywhere) {
  std::vector<std::ranges::range_value_t<Range>> all;
  concatenate_bytes(cluster, std::as_bytes(std::span(mine)), everywhere, [&](std::size_t size) {
    all.resize(size / sizeof(all[0]));
    return all.data();
  });
  return all;
}

}  // namespace detail

/// A span, vector or Array of numbers or plain structs.
template <class Range>
concept PlainArray = std::ranges::contiguous_range<Range> &&
                     std::is_trivially_copyable_v<std::ranges::range_value_t<Range>> &&
                     alignof(std::ranges::range_value_t<Range>) <= 8;

/// Replaces each element by `reduce(... reduce(worker 0's, worker 1's) ..., the last worker's)`, so
/// all workers get the same bits. Each sends less than twice a large array. Throws if the
/// workers' arrays differ in length.
template <PlainArray Range, class Reduce = std::plus<>>
void all_reduce_in_place(Cluster& cluster, Range&& values, const Reduce& reduce = {}) {
  using T = std::ranges::range_value_t<Range>;
  const auto merge = [&reduce](void* totals, const void* left, const void* right,
                               std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      static_cast<T*>(totals)[i] =
          reduce(static_cast<const T*>(left)[i], static_cast<const T*>(right)[i]);
    }
  };
  detail::all_reduce_elements(cluster, std::as_writable_bytes(std::span(values)), sizeof(T), merge);
}

/// Replaces every worker's array by `root`'s, which is as long. Each sends a large one once.
template <PlainArray Range>
void broadcast_in_place(Cluster& cluster, Range&& values, int root = 0) {
  detail::broadcast_bytes(cluster, std::as_writable_bytes(std::span(values)), root);
}

/// The workers' arrays, of any lengths, joined in rank order at rank 0; nothing elsewhere.
template <PlainArray Range>
std::vector<std::ranges::range_value_t<Range>> gather_joined(Cluster& cluster, const Range& mine) {
  return detail::concatenate(cluster, mine, false);
}

/// The same, on every worker.
template <PlainArray Range>
std::vector<std::ranges::range_value_t<Range>> all_gather_joined(Cluster& cluster,
                                                                 const Range& mine) {
  return detail::concatenate(cluster, mine, true);
}

}  // namespace gasket
