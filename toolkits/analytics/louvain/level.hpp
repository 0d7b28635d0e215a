#pragma once

#include <gasket/engine/recording.hpp>
#include <gasket/toolkits/support/roster.hpp>

namespace gasket::detail {

/// A graph whose nodes are the communities of the level below. Weights are whole numbers, so their
/// sums are exact in any order, and no choice depends on the workers or threads.
struct Level {
  Roster roster;
  Adjacency rows;         ///< of the own nodes, without loops
  Array<double> volumes;  ///< of the own nodes: the weight at all their ends of edges
  Array<Index> least;     ///< of the own nodes: the least index of a vertex in each
};

/// Moves nodes to the neighbouring communities that raise the modularity most, until that gains
/// little. Returns the community of each node and neighbour, as the node that founded it, which may
/// be new to the roster. `penalty` is the resolution over the sum of all volumes. Collective.
Array<Index> move_nodes(Level& level, double penalty, std::uint64_t seed, Recording& recording);

}  // namespace gasket::detail
