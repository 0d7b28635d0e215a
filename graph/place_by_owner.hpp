#pragma once

#include <gasket/base/counting_sort.hpp>
#include <gasket/graph/tiles.hpp>

namespace gasket {

/// Calls `put(next[owner offset]++, owner offset, neighbour, position in edges)` for a tile's
/// edges.
template <class Place, class Put>
void place_by_owner(const PackedEdge* edges, Tile tile, Place* next, const Put& put) {
  scatter_items(
      tile.begin, tile.end,
      [edges](std::size_t position) { return std::pair(edges[position], position); },
      [next](auto edge) { return next[owner_offset(edge.first)]++; },
      [&put, tile](Place place, auto edge) {
        put(place, owner_offset(edge.first), tile.first_neighbour + neighbour_offset(edge.first),
            edge.second);
      });
}

/// The same for a strip's edges.
template <class Place, class Put>
void place_by_owner(const Tiles& tiles, std::size_t strip, Place* next, const Put& put) {
  for (const Tile tile : tiles.of_strip[strip]) place_by_owner(tiles.edges.data(), tile, next, put);
}

}  // namespace gasket
