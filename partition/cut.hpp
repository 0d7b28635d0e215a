#pragma once

#include <gasket/graph/stored_edges.hpp>
#include <gasket/partition/placement.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace gasket {

/// docs/cut.md compares them.
enum class Partitioner : std::uint8_t { metis, hash, hdrf, grid, bipartite };
inline constexpr std::array partitioner_names = {"metis", "hash", "hdrf", "grid", "bipartite"};

inline constexpr int most_parts = 1024;

struct CutOptions {
  int parts = 1;
  Partitioner partitioner = Partitioner::metis;
  std::uint64_t seed = 1;
  /// One worker cuts a graph of up to so many edges, as messages would take longer than the work.
  std::uint64_t most_edges_alone = 1 << 20;
};

/// What a cut needs to know of a graph besides its edges.
struct GraphShape {
  Index vertex_count;
  Index first_side_count;  ///< all vertices, unless the graph is bipartite
  EdgeTraits traits;
};

/// Gives each edge, whose ends are indices, a part, and moves it to the worker that holds that
/// part. All edges between two vertices get the same part. The same input, seed and number of
/// workers give the same cut on any number of threads. Collective.
HeldParts cut(Cluster& cluster, std::vector<EdgeBlock> blocks, const GraphShape& shape,
              const CutOptions& options);

}  // namespace gasket
