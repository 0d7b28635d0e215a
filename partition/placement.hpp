#pragma once

#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/edge_list.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

// Moving edges and values among the workers. Everything here is collective.

namespace gasket {

/// A worker, or a part of a cut.
using Rank = std::uint16_t;

struct PlacedBlock {
  EdgeBlock block;
  Array<Rank> parts;  ///< of each edge
};

/// The edges of the parts that a worker holds: part `rank`, part `rank + workers`, and so on.
using HeldParts = std::vector<std::vector<EdgeBlock>>;

/// Sends the edges of `make(0)` to `make(block_count - 1)` to the workers that hold their parts, a
/// few blocks at a time. Calls `make` from many threads.
HeldParts deal_edges(Cluster& cluster, int part_count, std::size_t block_count,
                     const std::function<PlacedBlock(std::size_t)>& make);

/// The same for blocks that exist, where an edge's part follows from its ends. `part_of` may also
/// rename those.
template <class PartOf>
HeldParts deal_each_edge(Cluster& cluster, int part_count, std::vector<EdgeBlock> blocks,
                         const PartOf& part_of) {
  return deal_edges(cluster, part_count, blocks.size(), [&](std::size_t i) {
    PlacedBlock placed = {.parts = Array<Rank>(blocks[i].edges.size())};
    std::transform(blocks[i].edges.begin(), blocks[i].edges.end(), placed.parts.begin(), part_of);
    placed.block = std::move(blocks[i]);
    return placed;
  });
}

/// Sends each worker the values at the positions in `picks[rank]`. Returns all that arrive here, in
/// rank order.
template <class T>
Array<T> send_picked(Cluster& cluster, std::span<const T> values,
                     std::span<const Array<Index>> picks) {
  std::vector<Array<T>> parcels(cluster.size());
  for (int rank = 0; rank < cluster.size(); ++rank) {
    for (const Index position : picks[rank]) parcels[rank].push_back(values[position]);
  }
  Array<T> arrived;
  for (Array<T>& parcel : all_to_all(cluster, std::move(parcels))) {
    std::ranges::move(parcel, std::back_inserter(arrived));
  }
  return arrived;
}

/// Adds up an array over the workers, each of which sums one slice.
void sum_over_workers(Cluster& cluster, std::span<Index> counts);

}  // namespace gasket
