#pragma once

#include <gasket/base/array.hpp>
#include <gasket/graph/ids.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace gasket {

struct Edge {
  Index source;
  Index target;

  bool operator==(const Edge&) const = default;
};

/// A run of edges in input order, repeats included.
struct EdgeBlock {
  std::uint64_t position = 0;  ///< orders the blocks of all workers as the input does
  Array<Edge> edges;
  Array<double> weights;  ///< one for each edge; empty if the graph has none

  void serialize(auto& archive) { archive(position, edges, weights); }
};

inline std::size_t count_edges(std::span<const EdgeBlock> blocks) {
  std::size_t count = 0;
  for (const EdgeBlock& block : blocks) count += block.edges.size();
  return count;
}

/// One worker's share of the input. The ends of its edges are keys below `key_count`, and keys
/// order as their ids do.
struct EdgeList {
  std::vector<EdgeBlock> blocks;
  Index key_count = 0;

  /// Empty when each key is its own id, as with small numbers: a key is then a vertex only if an
  /// edge or `declared` names it. Otherwise the sorted id of every key, each a vertex, in one list
  /// or, for a bipartite graph, in two: the sources' ids, whose keys come first, then the targets'.
  std::vector<Ids> sides;

  /// When keys are ids: those that are vertices even without an edge, in any order.
  Array<Index> declared;
};

}  // namespace gasket
