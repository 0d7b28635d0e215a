#pragma once

#include <gasket/partition/metis/split.hpp>

#include <span>

namespace gasket {

struct Clustering {
  Array<Index> cluster_of;  ///< for each vertex
  ClusterGraph graph;       ///< on rank 0 only
};

/// Groups vertices that are tightly linked into clusters of at most 1/64 of a part. `degrees` and
/// `owned` count each vertex's edges over all workers. Collective.
Clustering cluster_vertices(Cluster& cluster, std::span<const EdgeBlock> blocks,
                            std::span<const Index> degrees, std::span<const Index> owned,
                            std::uint64_t seed);

}  // namespace gasket
