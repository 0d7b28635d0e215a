#pragma once

#include <gasket/partition/layout.hpp>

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
    Array<T> arrived = send_picked(cluster, by_edge, sent_);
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
