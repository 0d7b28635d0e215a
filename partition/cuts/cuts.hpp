#pragma once

#include <gasket/partition/cuts/owned_edges.hpp>

#include <cstdint>
#include <vector>

// The steps that cuts are made of. All are collective.

namespace gasket {

/// This worker's edges for one run on these workers. Unlike `cut`, which may be saved and used many
/// times, it spends no time on the last few percent of replicas: the run would not win it back.
std::vector<EdgeBlock> cut_for_run(Cluster& cluster, std::vector<EdgeBlock> blocks,
                                   const GraphShape& shape, Partitioner partitioner,
                                   std::uint64_t seed);

HeldParts cut_by_hash(Cluster& cluster, std::vector<EdgeBlock> blocks, const CutOptions& options);
HeldParts cut_by_grid(Cluster& cluster, std::vector<EdgeBlock> blocks, const CutOptions& options);
EdgeParts cut_by_hdrf(const OwnedEdges& edges, const CutOptions& options);

/// Two starts for `refine`. They are balanced only roughly.
EdgeParts cut_with_metis(const OwnedEdges& edges, const CutOptions& options);
EdgeParts cut_by_expansion(const OwnedEdges& edges, const CutOptions& options);

/// Moves edges so that replicas vanish, and lets no part grow past `load_limit`.
void refine(const OwnedEdges& edges, EdgeParts& parts, const CutOptions& options, int passes);

/// The most edges that a part should have: 3% over the mean, or else the mean rounded up.
std::uint64_t load_limit(std::uint64_t edge_count, int part_count);

/// Moves edges out of the parts that are over `load_limit`, whatever that costs in replicas.
void rebalance(const OwnedEdges& edges, EdgeParts& parts, int part_count);

/// The edges in each part, over all workers.
std::vector<std::uint64_t> part_loads(const OwnedEdges& edges, const EdgeParts& parts,
                                      int part_count);

std::uint64_t count_replicas(const OwnedEdges& edges, const EdgeParts& parts, int part_count);

}  // namespace gasket
