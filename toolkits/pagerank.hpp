#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

#include <optional>
#include <string>
#include <vector>

namespace gasket {

struct PageRankOptions {
  double damping = 0.85;
  /// On the change of all ranks together, scaled by (1 - damping) / 0.15.
  double tolerance = 1e-6;
  std::optional<std::uint64_t> iterations;  ///< exactly this many synchronous rounds instead
  bool weighted = false;
  std::vector<std::string> sources;  ///< where the walk restarts; anywhere if there are none
};

/// Throws InputError for a value out of range.
void check(const PageRankOptions& options);

/// Ranks that sum to 1, as LDBC Graphalytics defines them. Collective.
VertexData<double> pagerank(const Graph& graph, const PageRankOptions& options = {},
                            const RunOptions& run_options = {});

}  // namespace gasket
