#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/graph/sample_blocks.hpp>

#include <span>
#include <string>
#include <vector>

namespace gasket::sample_rows {

/// Collective. Returns `known` followed by all workers' other classes in order, and makes the
/// blocks' rows refer to that list.
std::vector<std::string> agree_on_classes(Cluster& cluster, std::span<SampleBlock> blocks,
                                          std::vector<std::string> known);

}  // namespace gasket::sample_rows
