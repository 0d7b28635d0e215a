#pragma once

#include <gasket/base/array.hpp>
#include <gasket/graph/edge_list.hpp>

#include <cstdint>
#include <span>

namespace gasket {

/// How many ends of edges each key is, repeats included.
Array<Index> count_ends(std::span<const EdgeBlock> blocks, Index key_count);

/// `keys` by falling degree, so that the values read most often share cache lines. Keys of similar
/// degree stay in their order, which keeps whatever locality the input had.
Array<Index> hubs_first(std::span<const Index> keys, std::span<const Index> degree_of_key);

/// `table[keys[i]]` for each i.
Array<Index> look_up(std::span<const Index> table, std::span<const Index> keys);

/// The position in `keys` of each key below `key_count`; no_index for the others.
Array<Index> positions_of(std::span<const Index> keys, Index key_count);

}  // namespace gasket
