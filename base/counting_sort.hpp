#pragma once

#include <gasket/base/array.hpp>

#include <array>
#include <cstddef>
#include <numeric>
#include <utility>

namespace gasket {

/// The last step of a counting sort: calls `put(take_place(item), item)` for each `item = read(i)`
/// from `begin` to `end`, in order. Several places are taken before any is written, since a
/// processor lets a counter's load wait for each earlier store to a place that it does not know
/// yet. That makes the step four times as fast.
template <class Read, class TakePlace, class Put>
[[gnu::always_inline]] inline void scatter_items(std::size_t begin, std::size_t end,
                                                 const Read& read, const TakePlace& take_place,
                                                 const Put& put) {
  constexpr std::size_t batch = 8;
  using Item = decltype(read(begin));
  for (; end - begin >= batch; begin += batch) {
    std::array<Item, batch> items;
    std::array<decltype(take_place(items[0])), batch> places;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < batch; ++i) items[i] = read(begin + i);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < batch; ++i) places[i] = take_place(items[i]);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < batch; ++i) put(places[i], items[i]);
  }
  for (; begin < end; ++begin) {
    const Item item = read(begin);
    put(take_place(item), item);
  }
}

/// A stable sort of items by keys below `key_count`. Returns where each key's items begin, and then
/// where all end.
///
/// `for_each_run(visit)` is called twice, and calls `visit(count, read)` for each run of items,
/// where `read(i)` gives a pair of key and value. `put(place, value)` stores a value.
template <class Place, class ForEachRun, class Put>
Array<Place> counting_sort(std::size_t key_count, const ForEachRun& for_each_run, const Put& put) {
  Array<Place> begin(key_count + 1, 0);
  // Filling a row moves its entry here from where it begins to where it ends.
  Place* const next = begin.data() + 1;
  for_each_run([next](std::size_t count, const auto& read) {
    for (std::size_t i = 0; i < count; ++i) ++next[read(i).first];
  });
  std::exclusive_scan(next, next + key_count, next, Place{0});
  for_each_run([next, &put](std::size_t count, const auto& read) {
    scatter_items(
        0, count, read, [next](const auto& item) { return next[item.first]++; },
        [&put](Place place, const auto& item) { put(place, item.second); });
  });
  return begin;
}

/// How many items such runs have, and so how much room `put` needs.
template <class ForEachRun>
std::size_t count_items(const ForEachRun& for_each_run) {
  std::size_t total = 0;
  for_each_run([&](std::size_t count, const auto& /*read*/) { total += count; });
  return total;
}

/// A `counting_sort` of one run.
template <class Place, class Read, class Put>
Array<Place> counting_sort(std::size_t key_count, std::size_t count, const Read& read,
                           const Put& put) {
  return counting_sort<Place>(key_count, [&](const auto& visit) { visit(count, read); }, put);
}

}  // namespace gasket
