#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

#include <cstdint>

// Both ignore self-loops and repeats, and are collective.

namespace gasket {

/// The triangles through each vertex, with direction ignored.
VertexData<std::uint64_t> triangles(const Graph& graph, const RunOptions& options = {});

/// The local clustering coefficient: the directed edges among a vertex's k neighbours, over
/// k(k - 1); 0 if k is below 2.
VertexData<double> lcc(const Graph& graph, const RunOptions& options = {});

}  // namespace gasket
