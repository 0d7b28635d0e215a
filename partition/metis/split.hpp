#pragma once

#include <gasket/partition/placement.hpp>

#include <cstdint>
#include <vector>

namespace gasket {

/// What METIS is given: few enough links that its 32-bit indices and its time never matter.
struct ClusterGraph {
  struct Link {
    Index from;
    Index to;
    std::uint64_t weight;
  };

  std::vector<std::uint64_t> loads;  ///< the edges that each cluster owns
  std::vector<Link> links;           ///< in either direction or both, perhaps repeated; no loops
};

/// A part for each cluster, with loads as even as the clusters' sizes allow.
std::vector<Rank> split(ClusterGraph graph, int parts, std::uint64_t seed);

}  // namespace gasket
