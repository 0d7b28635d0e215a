#pragma once

#include <gasket/base/bytes.hpp>
#include <gasket/base/stopwatch.hpp>
#include <gasket/partition/graph.hpp>

// A worker's part of a graph just as it lies in memory, so that sums over it keep their order. Only
// the version of gasket that wrote it reads it, on as many workers.

namespace gasket::detail {

void write_graph(const Graph& graph, Writer& writer);

/// Collective.
Graph read_graph(Cluster& cluster, Reader& reader, const Stopwatch& loading);

}  // namespace gasket::detail
