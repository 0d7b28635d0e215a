#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

// Both give the vertex with the smallest id in each vertex's component, and are collective.

namespace gasket {

/// Weakly connected: direction is ignored.
VertexData<Label> wcc(const Graph& graph, const RunOptions& options = {});

/// Strongly connected: each vertex has a path to every other.
VertexData<Label> scc(const Graph& graph, const RunOptions& options = {});

}  // namespace gasket
