#pragma once

#include <gasket/base/descriptor.hpp>
#include <gasket/cluster/transport.hpp>

#include <memory>
#include <string>
#include <vector>

namespace gasket {

/// Links worker `rank` to the ZeroMQ `addresses` of all workers. `listener` already listens at its
/// own. What is still unsent when the transport is destroyed is dropped.
std::unique_ptr<Transport> zmq_transport(int rank, const std::vector<std::string>& addresses,
                                         Descriptor listener);

}  // namespace gasket
