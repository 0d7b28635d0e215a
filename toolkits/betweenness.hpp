#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

#include <cstdint>
#include <optional>

namespace gasket {

/// For each vertex, the sum over all pairs of other vertices of the share of their shortest paths
/// that pass through it. Paths are by hops, and an undirected pair counts once. With `samples`,
/// paths start at that many vertices, chosen by the seed, and the sums are scaled up. Collective.
VertexData<double> betweenness(const Graph& graph, std::optional<std::uint64_t> samples = {},
                               const RunOptions& options = {});

}  // namespace gasket
