#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>
#include <gasket/toolkits/components.hpp>

#include <optional>
#include <string_view>

// All are collective. A source is an id as the input spells it.

namespace gasket {

/// The fewest edges on a path from the source; nothing where there is no path.
VertexData<std::optional<Index>> bfs(const Graph& graph, std::string_view source,
                                     const RunOptions& options = {});

/// The same from the vertex with this index, and with no_index where there is no path.
VertexData<Index> hops_from(const Graph& graph, Index source, const RunOptions& options = {});

/// The least weight of a path from the source; infinity where there is none. Weights are 1 if the
/// graph has none, and must not be negative.
VertexData<double> sssp(const Graph& graph, std::string_view source,
                        const RunOptions& options = {});

/// A tree of shortest paths, from what `bfs` or `sssp` gave: each vertex's predecessor on one that
/// has the fewest edges, with ties going to the smallest id. The source is its own parent, and a
/// vertex without a path has none.
VertexData<Label> parents(const Graph& graph, std::string_view source,
                          const VertexData<std::optional<Index>>& hops,
                          const RunOptions& options = {});
VertexData<Label> parents(const Graph& graph, std::string_view source,
                          const VertexData<double>& distances, const RunOptions& options = {});

}  // namespace gasket
