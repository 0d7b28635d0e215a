#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

namespace gasket {

/// Colours from 0 such that no edge, self-loops aside, joins two vertices of one colour. They are
/// the same on every engine and any number of workers. Collective.
VertexData<Index> color(const Graph& graph, const RunOptions& options = {});

}  // namespace gasket
