#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>

#include <vector>

namespace gasket {

/// About the ordered pairs of distinct vertices that have a path, with distances in hops. All but
/// `diameter` are estimates.
struct Distances {
  Index diameter = 0;             ///< the longest distance that was found, so never too high
  double effective_diameter = 0;  ///< nine pairs in ten are this close; interpolated
  double mean = 0;
  std::vector<double> pairs_within;  ///< for each number of hops from 0
};

/// Collective.
Distances diameter(const Graph& graph, const RunOptions& options = {});

}  // namespace gasket
