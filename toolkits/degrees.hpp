#pragma once

#include <gasket/engine/vertex.hpp>

#include <array>
#include <cstdint>

namespace gasket {

/// Degrees count edges in and out together.
struct DegreeSummary {
  /// Entry 0 counts the vertices of degree 0, and entry k those from 2^(k-1) to 2^k - 1.
  std::array<std::uint64_t, 33> histogram{};
  Index highest = 0;
  std::uint64_t sinks = 0;  ///< vertices without out-edges
  std::uint64_t self_loops = 0;
};

/// Each vertex's edges in that direction. Collective.
VertexData<Index> degree(const Graph& graph, Edges edges = Edges::all);

/// How many other vertices each has an edge with, in either direction. Collective.
VertexData<Index> distinct_degrees(const Graph& graph);

/// Collective.
DegreeSummary summarise_degrees(const Graph& graph);

}  // namespace gasket
