#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

namespace gasket {

/// The largest k for which each vertex is in a subgraph where all have k neighbours or more, in the
/// simple undirected graph. Collective.
VertexData<Index> kcore(const Graph& graph, const RunOptions& options = {});

}  // namespace gasket
