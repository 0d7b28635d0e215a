#pragma once

#include <gasket/graph/shard.hpp>
#include <gasket/graph/vertex_order.hpp>
#include <gasket/partition/directory.hpp>
#include <gasket/partition/placement.hpp>

#include <span>

namespace gasket {

/// A copy of a vertex on another worker.
struct Replica {
  Index local;  ///< its number there
  Rank rank;
  Edges held;  ///< the stored directions in which the mirror has edges
};

/// One worker's part of a graph: a shard, and what ties its vertices to the other workers'. Each
/// vertex has one master, and a mirror on every other worker that has an edge of it.
///
/// Local numbers go first to masters without mirrors, then to the other masters, then to mirrors.
struct Layout {
  Shard shard;
  Index interior_count = 0;  ///< no vertex below this has a mirror
  Index master_count = 0;
  Array<Index> indices;  ///< of each local vertex
  Array<VertexId> ids;

  Array<Replica> masters;           ///< of each mirror
  Array<Replica> mirrors;           ///< of each master from interior_count on, in rank order
  Array<Index> mirror_begin = {0};  ///< in `mirrors`

  Index local_count() const { return shard.vertex_count(); }
  bool is_master(Index local) const { return local < master_count; }
  const Replica& master_of(Index mirror) const { return masters[mirror - master_count]; }
  std::span<const Replica> mirrors_of(Index master) const {
    if (master < interior_count) return {};
    const Index* begin = &mirror_begin[master - interior_count];
    return {mirrors.data() + begin[0], mirrors.data() + begin[1]};
  }
};

}  // namespace gasket
