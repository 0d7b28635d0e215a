#pragma once

#include <gasket/cluster/transport.hpp>

#include <memory>
#include <vector>

namespace gasket {

/// Links `workers` threads of this process: one transport for each, by rank.
std::vector<std::unique_ptr<Transport>> memory_transports(int workers);

}  // namespace gasket
