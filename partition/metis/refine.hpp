#pragma once

#include <gasket/partition/placement.hpp>

namespace gasket {

/// Removes replicas from a cut and adds none: a vertex with few edges on a worker hands them all to
/// workers that hold both their ends already. No worker grows past 3% over the mean. Collective.
void refine(Cluster& cluster, std::vector<EdgeBlock>& blocks, Index vertex_count);

}  // namespace gasket
