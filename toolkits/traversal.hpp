#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

#include <optional>
#include <string_view>

// All are collective. A source is an id as the input spells it.

namespace gasket {

/// The fewest edges on a path from the source; nothing where there is no path.
VertexData<std::optional<Index>> bfs(const Graph& graph, std::string_view source,
                                     const RunOptions& options = {});

/// The least weight of a path from the source; infinity where there is none. Weights are 1 if the
/// graph has none, and must not be negative.
VertexData<double> sssp(const Graph& graph, std::string_view source,
                        const RunOptions& options = {});

/// The vertex with the smallest id in each vertex's weakly connected component.
VertexData<Label> wcc(const Graph& graph, const RunOptions& options = {});

}  // namespace gasket
