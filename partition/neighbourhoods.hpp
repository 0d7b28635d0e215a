#pragma once

#include <gasket/cluster/collectives.hpp>
#include <gasket/partition/layout.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace gasket {

/// A second layout of a graph, in which each master has copies of all its edges in some directions.
/// Masters keep their workers and their local numbers. Everything here is collective.
class Neighbourhoods {
 public:
  Neighbourhoods(Cluster& cluster, const Layout& from, Index vertex_count, Edges directions);

  Layout layout;

  /// Copies a value for each edge of the first layout to this layout's edges.
  template <class T>
  Array<T> carry(Cluster& cluster, std::span<const T> by_edge) const {
    std::vector<Array<T>> parcels(cluster.size());
    for (int rank = 0; rank < cluster.size(); ++rank) {
      for (const EdgeIndex edge : sent_[rank]) parcels[rank].push_back(by_edge[edge]);
    }
    Array<T> arrived;
    for (Array<T>& parcel : all_to_all(cluster, std::move(parcels))) {
      std::ranges::move(parcel, std::back_inserter(arrived));
    }
    Array<T> carried;
    carried.reserve(arrived.size());
    for (const double arrival : layout.shard.stored().weights) {
      carried.push_back(std::move(arrived[static_cast<std::size_t>(arrival)]));
    }
    return carried;
  }

 private:
  std::vector<Array<EdgeIndex>> sent_;  // by worker
};

}  // namespace gasket
