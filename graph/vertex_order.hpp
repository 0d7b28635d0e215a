#pragma once

#include <gasket/base/array.hpp>
#include <gasket/graph/edge_list.hpp>

#include <cstdint>
#include <span>

namespace gasket {

/// How many ends of edges each key is, repeats included.
Array<Index> count_ends(std::span<const EdgeBlock> blocks, Index key_count);

/// Puts vertices in the order that makes a sweep over these edges miss the cache least.
class CacheOrder {
 public:
  CacheOrder(std::span<const EdgeBlock> blocks, std::span<const Index> degree_of_key);

  /// Appends `keys` to `ordered`. If most edges join keys that are close, as on roads and the web,
  /// they stay as they are. Otherwise hubs go first, so that the values read most often share cache
  /// lines.
  void append(std::span<const Index> keys, Array<Index>& ordered) const;

 private:
  std::span<const Index> degrees_;
  bool has_locality_;
};

/// 0, 1, 2 and so on.
Array<Index> all_below(std::size_t count);

/// `table[keys[i]]` for each i.
Array<Index> look_up(std::span<const Index> table, std::span<const Index> keys);

/// The position in `keys` of each key below `key_count`; no_index for the others.
Array<Index> positions_of(std::span<const Index> keys, Index key_count);

}  // namespace gasket
