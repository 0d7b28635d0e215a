#pragma once

#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/edge_list.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

// What every cut is made of. The ends of edges are indices here, and everything is collective.

namespace gasket {

using Rank = std::uint16_t;

/// Fills in the worker that each edge of block number `block` goes to. Called from many threads.
using PlaceBlock = std::function<void(std::size_t block, std::span<Rank> ranks)>;

/// Sends edges to their workers, a few blocks at a time.
void move_edges(Cluster& cluster, std::vector<EdgeBlock>& blocks, const PlaceBlock& place);

/// The same, where an edge's worker follows from its ends.
template <class RankOf>
void move_each_edge(Cluster& cluster, std::vector<EdgeBlock>& blocks, const RankOf& rank_of) {
  move_edges(cluster, blocks, [&](std::size_t block, std::span<Rank> ranks) {
    for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i] = rank_of(blocks[block].edges[i]);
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

/// Which workers have edges of which vertices.
class Presence {
 public:
  Presence(Cluster& cluster, std::span<const Index> local_degrees);

  bool on(int rank, Index vertex) const {
    return (bits_[rank][vertex / 64] >> vertex % 64 & 1) != 0;
  }

 private:
  std::vector<Array<std::uint64_t>> bits_;
};

}  // namespace gasket
