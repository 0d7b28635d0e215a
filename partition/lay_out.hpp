#pragma once

#include <gasket/graph/vertex_order.hpp>
#include <gasket/partition/layout.hpp>
#include <gasket/partition/masters.hpp>

#include <span>

// From a worker's edges to its Layout. The ends of the edges are *keys* here, which order as the
// indices do, and `degrees` and `roles` are by key.

namespace gasket {

/// The local vertices' keys, in the order of their local numbers.
struct LocalOrder {
  Array<Index> keys;
  Index interior_count = 0;
  Index master_count = 0;
};

/// Adds the vertices whose masters are elsewhere.
void add_mirrors(LocalOrder& order, int rank, std::span<const Role> roles,
                 const CacheOrder& cache_order);

/// Builds the shard. The caller fills in the indices.
Layout lay_out_alone(std::vector<EdgeBlock> blocks, EdgeTraits traits, const LocalOrder& order,
                     std::span<const Index> degrees);

/// Builds the shard and introduces mirrors to their masters. Keys are numbers in `vertices`.
/// Collective.
Layout lay_out(Cluster& cluster, std::vector<EdgeBlock> blocks, EdgeTraits traits,
               const LocalOrder& order, std::span<const Index> degrees, const IndexSet& vertices,
               std::span<const Role> roles);

/// All steps for a part of a cut, whose edges have indices for ends. Collective.
Layout lay_out_part(const Homes& homes, std::vector<EdgeBlock> blocks, EdgeTraits traits);

}  // namespace gasket
