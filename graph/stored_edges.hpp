#pragma once

#include <gasket/base/array.hpp>
#include <gasket/graph/edge_list.hpp>
#include <gasket/graph/tiles.hpp>

#include <span>
#include <vector>

namespace gasket {

/// A weight that the input gave to an edge before its last one.
struct EarlierWeight {
  std::uint64_t edge;
  double weight;
};

struct EdgeTraits {
  bool directed = true;
  bool weighted = false;
  bool keep_repeats = false;  ///< an edge that is listed twice is two edges
};

/// A shard's edges, each held once, from which all its views derive. The owner is the target, and
/// an edge's position in the tiles is its number. An undirected edge runs from the smaller id to
/// the larger.
struct StoredEdges {
  EdgeTraits traits;
  Strips strips;
  Tiles tiles;
  SharedArray<double> weights;                 ///< by edge number; the last that the input gave
  SharedArray<EarlierWeight> earlier_weights;  ///< by edge number, then in input order
};

/// The number of edges. Throws InputError if they are more than one worker can hold.
EdgeIndex checked_edge_count(std::span<const EdgeBlock> blocks);

/// Sorts edges into tiles and merges repeats. `local_of_key` numbers the vertices.
StoredEdges store_edges(std::vector<EdgeBlock> blocks, std::span<const Index> local_of_key,
                        Strips strips, EdgeTraits traits);

/// The same where keys serve as local numbers. `degrees` has an estimate for each.
StoredEdges store_edges(std::vector<EdgeBlock> blocks, std::span<const Index> degrees,
                        EdgeTraits traits);

/// The edges of a strip with their repeats, as an input would list them. `keys` names each vertex.
EdgeBlock list_edges(const StoredEdges& stored, std::size_t strip, std::span<const Index> keys);

}  // namespace gasket
