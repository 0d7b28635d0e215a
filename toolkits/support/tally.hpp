#pragma once

#include <gasket/graph/ids.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace gasket {

/// Adds up weights by label, for one vertex after another. It is a hash table that uses only as
/// much of its memory as the vertex needs, so most tallies stay in the fastest cache.
template <class Weight>
class Tally {
  struct Entry {
    Index label = no_index;
    Weight weight = 0;
  };

 public:
  /// Calls `count(add)`, which calls `add(label, weight)` with at most `most` distinct labels, and
  /// then `visit(label, sum)` for each of those.
  template <class Count, class Visit>
  void run(std::size_t most, const Count& count, const Visit& visit) {
    // Collisions cost more than room does, until the table outgrows the cache.
    const std::size_t room =
        std::bit_ceil(std::max(2 * most, std::min<std::size_t>(16 * most, 2048)) | 2);
    if (entries_.size() < room) {
      entries_.resize(room);
      used_.resize(room);
    }
    const int shift = std::countl_zero(room - 1);
    Entry* entries = entries_.data();
    Entry** used = used_.data();
    count([&](Index label, Weight weight) {
      std::size_t slot = (label + std::uint64_t{1}) * 0x9e3779b97f4a7c15 >> shift;
      // One test for two cases, as it nearly always passes, where each of them is hard to predict.
      while (std::min(entries[slot].label ^ label, ~entries[slot].label) != 0) {
        slot = (slot + 1) & (room - 1);
      }
      Entry& entry = entries[slot];
      *used = &entry;
      used += entry.label == no_index ? 1 : 0;
      entry.label = label;
      entry.weight += weight;
    });
    for (Entry** next = used_.data(); next != used; ++next) {
      visit((*next)->label, (*next)->weight);
      **next = {};
    }
  }

 private:
  std::vector<Entry> entries_;
  std::vector<Entry*> used_;
};

}  // namespace gasket
