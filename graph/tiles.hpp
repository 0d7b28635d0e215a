#pragma once

#include <gasket/base/array.hpp>
#include <gasket/graph/ids.hpp>

#include <cstdint>
#include <span>
#include <vector>

// Edges laid out for a sweep over all of them. An edge has an owner, the end that gathers, and a
// neighbour. Owners are cut into strips, and each strip's edges into tiles of 2^16 neighbours. A
// tile is sorted by neighbour, so a sweep reads neighbours in order while its sums stay in cache.

namespace gasket {

/// An edge's place in a shard.
using EdgeIndex = std::uint32_t;

/// An edge of a tile: the neighbour's offset above the owner's.
using PackedEdge = std::uint32_t;
inline constexpr int offset_bits = 16;
inline constexpr Index tile_span = Index{1} << offset_bits;

constexpr Index owner_offset(PackedEdge edge) { return edge & (tile_span - 1); }
constexpr Index neighbour_offset(PackedEdge edge) { return edge >> offset_bits; }
constexpr PackedEdge pack_edge(Index owner_offset, Index neighbour) {
  return neighbour << offset_bits | owner_offset;
}

struct Tile {
  Index first_neighbour;  ///< a multiple of tile_span
  EdgeIndex begin;
  EdgeIndex end;
};

/// Ranges of vertices with similar numbers of edges. Each starts at a multiple of `alignment`, and
/// none crosses a multiple of tile_span.
class Strips {
 public:
  static constexpr Index alignment = 64;

  Strips() = default;
  /// `bounds` has each strip's first vertex, then the number of vertices.
  explicit Strips(std::vector<Index> bounds);
  /// The result does not depend on the number of threads, so neither does a sum over strips.
  static Strips for_degrees(std::span<const Index> degrees);

  Index size() const { return static_cast<Index>(bounds_.size() - 1); }
  Index begin(std::size_t strip) const { return bounds_[strip]; }
  Index end(std::size_t strip) const { return bounds_[strip + 1]; }
  Index width(std::size_t strip) const { return end(strip) - begin(strip); }
  Index vertex_count() const { return bounds_.back(); }
  const std::vector<Index>& bounds() const { return bounds_; }

  /// The strip that holds `vertex`; size() for a vertex past the last.
  Index holding(Index vertex) const {
    return vertex < vertex_count() ? strip_of_[vertex / alignment] : size();
  }

 private:
  std::vector<Index> bounds_ = {0};
  std::vector<Index> strip_of_;
};

struct Tiles {
  SharedArray<PackedEdge> edges;
  std::vector<std::vector<Tile>> of_strip;  ///< the tiles that are not empty, in the edges' order

  EdgeIndex edge_count(std::size_t strip) const {
    const std::vector<Tile>& tiles = of_strip[strip];
    return tiles.empty() ? 0 : tiles.back().end - tiles.front().begin;
  }

  /// Calls `visit(owner offset, neighbour, position in edges)` for each edge of a strip.
  template <class Visit>
  void for_each_edge(std::size_t strip, const Visit& visit) const {
    const PackedEdge* packed = edges.data();
    for (const Tile tile : of_strip[strip]) {
      for (std::size_t position = tile.begin; position < tile.end; ++position) {
        visit(owner_offset(packed[position]),
              tile.first_neighbour + neighbour_offset(packed[position]), position);
      }
    }
  }
};

/// The same edges by owner (CSR), each row sorted by neighbour.
struct Rows {
  Array<EdgeIndex> begin;  ///< for each vertex, and one past the last
  Array<Index> neighbours;

  std::span<const Index> operator[](Index vertex) const {
    return {neighbours.data() + begin[vertex], neighbours.data() + begin[vertex + 1]};
  }
};

}  // namespace gasket
