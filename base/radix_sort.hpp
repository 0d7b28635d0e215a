#pragma once

#include <gasket/base/array.hpp>
#include <gasket/base/counting_sort.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace gasket {

/// A stable sort by the low `key_bits` bits of `key(item)`, for fewer than 2^32 items. It moves the
/// items back and forth between two spans of one size, and returns the one that holds the result.
template <class T, class Key>
std::span<T> radix_sort(std::span<T> items, std::span<T> spare, int key_bits, const Key& key) {
  constexpr std::size_t few = 40;
  if (items.size() <= few) {
    for (auto item = items.begin(); item != items.end(); ++item) {
      const auto place = std::ranges::upper_bound(items.begin(), item, key(*item), {}, key);
      std::rotate(place, item, item + 1);
    }
    return items;
  }
  // A short run cannot repay the cost of clearing many counters.
  constexpr int widest_digit = 11;
  const int most_bits = items.size() < 1024 ? 8 : widest_digit;
  const int passes = (key_bits + most_bits - 1) / most_bits;
  std::array<std::uint32_t, std::size_t{1} << widest_digit> next;
  for (int pass = 0, shift = 0; pass < passes; ++pass) {
    const int bits = (key_bits - shift) / (passes - pass);
    const std::size_t digits = std::size_t{1} << bits;
    const auto digit = [&key, shift, digits](const T& item) {
      return (key(item) >> shift) & (digits - 1);
    };
    std::fill_n(next.begin(), digits, 0);
    for (const T& item : items) ++next[digit(item)];
    std::exclusive_scan(next.begin(), next.begin() + digits, next.begin(), std::uint32_t{0});
    scatter_items(
        0, items.size(), [items](std::size_t i) { return items[i]; },
        [&](const T& item) { return next[digit(item)]++; },
        [spare](std::uint32_t place, const T& item) { spare[place] = item; });
    std::swap(items, spare);
    shift += bits;
  }
  return items;
}

/// The same, with the result in `items`.
template <class T, class Key>
void radix_sort(Array<T>& items, int key_bits, const Key& key) {
  Array<T> spare(items.size());
  if (radix_sort<T>(items, spare, key_bits, key).data() != items.data()) items.swap(spare);
}

}  // namespace gasket
