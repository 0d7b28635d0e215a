#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/graph/stored_edges.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace gasket {

enum class Partitioner : std::uint8_t { metis, hash };
inline constexpr std::array<const char*, 2> partitioner_names = {"metis", "hash"};

/// Moves each edge, whose ends are indices, to the worker that will hold it. All edges between two
/// vertices go to one worker. The same input and seed give the same cut on any number of threads.
/// Collective.
void cut(Cluster& cluster, std::vector<EdgeBlock>& blocks, Index vertex_count, EdgeTraits traits,
         Partitioner partitioner, std::uint64_t seed);

}  // namespace gasket
