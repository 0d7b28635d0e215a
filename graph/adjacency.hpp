#pragma once

#include <gasket/graph/tiles.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

namespace gasket {

/// A row of neighbours for each vertex. Unlike Rows, it can hold both directions in one row, and
/// has no edge numbers: it is the form for algorithms that walk from vertex to vertex.
struct Adjacency {
  Array<std::uint64_t> begin = {0};  ///< for each vertex, and one past the last
  Array<Index> neighbours;
  Array<double> weights;  ///< beside `neighbours`; empty if all are 1

  Index size() const { return static_cast<Index>(begin.size() - 1); }
  std::uint64_t degree(Index vertex) const { return begin[vertex + 1] - begin[vertex]; }
  std::span<const Index> operator[](Index vertex) const {
    return {neighbours.data() + begin[vertex], neighbours.data() + begin[vertex + 1]};
  }
  double weight(std::uint64_t position) const { return weights.empty() ? 1 : weights[position]; }

  void copy_row(const Adjacency& other, Index vertex);
  /// Makes a row of what has been pushed since the last one.
  void end_row() { begin.push_back(neighbours.size()); }

  void serialize(auto& archive) { archive(begin, neighbours, weights); }
};

/// Makes `count` rows on all threads. `add_rows(begin, end, rows)` adds those of a range to `rows`.
Adjacency make_adjacency(Index count,
                         const std::function<void(Index, Index, Adjacency&)>& add_rows);

/// Tiles, and what leads from their positions to edge numbers; nothing, if those are the same.
struct NumberedTiles {
  const Tiles* tiles;
  std::span<const EdgeIndex> numbers;
};

/// Each vertex's distinct neighbours in one or two sets of tiles, in order, without itself.
Adjacency distinct_neighbours(const Strips& strips, std::span<const NumberedTiles> sets);

/// Every edge of those tiles, in no order, with its weight if `weights` is not empty.
Adjacency weighted_neighbours(const Strips& strips, std::span<const NumberedTiles> sets,
                              std::span<const double> weights);

/// The few lightest edges for each vertex, on average.
struct LightEdges {
  std::optional<Adjacency> rows;  ///< unset unless that leaves out most edges
  double heavy_from = 0;          ///< the weight of all others is this or more
};

LightEdges light_edges(const Adjacency& all);

}  // namespace gasket
