#pragma once

#include <gasket/partition/placement.hpp>

namespace gasket {

/// Lowers the number of replicas: a vertex with few edges on a worker hands them all to its other
/// workers, if that adds at most one replica for the one that goes. No worker grows past 3% over
/// the mean. Collective.
void refine(Cluster& cluster, std::vector<EdgeBlock>& blocks, Index vertex_count);

}  // namespace gasket
