#pragma once

#include <gasket/partition/graph.hpp>
#include <gasket/partition/placement.hpp>

#include <vector>

namespace gasket {

/// A graph's edges by source and then target, each on the worker that holds its source's id, so
/// that rank order is id order. Everything here is collective.
class EdgeOrder {
 public:
  explicit EdgeOrder(const Graph& graph);

  /// The index of each edge's source, followed by its target's.
  const Array<Index>& ends() const { return ends_; }

  /// Takes a value for each of the shard's edges to this order.
  template <class T>
  Array<T> carry(Array<T> by_edge) const {
    Array<T> arrived = send_picked<T>(*cluster_, by_edge, sent_);
    by_edge.clear();
    for (const EdgeIndex arrival : arrivals_) by_edge.push_back(std::move(arrived[arrival]));
    return by_edge;
  }

 private:
  Cluster* cluster_;
  std::vector<Array<EdgeIndex>> sent_;  // by worker
  Array<EdgeIndex> arrivals_;           // each edge's place in the order of arrival
  Array<Index> ends_;
};

}  // namespace gasket
