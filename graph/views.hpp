#pragma once

#include <gasket/graph/tiles.hpp>

#include <span>

// What can be derived from tiles. Shard builds and keeps these.

namespace gasket {

/// A view, and if asked for, the number of the edge at each of its positions.
template <class View>
struct Numbered {
  View view;
  Array<EdgeIndex> numbers;
};

/// The edges of stored tiles with owner and neighbour swapped.
Numbered<Tiles> transpose(const Strips& strips, const Tiles& tiles, bool drop_loops, bool numbered);

/// `numbers` are those of `tiles`, or empty if the tiles are the stored ones.
Numbered<Rows> rows_of(const Strips& strips, const Tiles& tiles, std::span<const EdgeIndex> numbers,
                       bool numbered);

/// How many edges each vertex owns.
Array<Index> count_as_owner(const Strips& strips, const Tiles& tiles);

/// How many edges have each vertex as their neighbour.
Array<Index> count_as_neighbour(const Strips& strips, const Tiles& tiles);

}  // namespace gasket
