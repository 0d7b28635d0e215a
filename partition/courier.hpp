#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/graph/read.hpp>

#include <span>
#include <string>

namespace gasket {

/// Calls `read(share)` with this worker's share of an input, whose readers talk over `cluster`.
template <class Read>
auto read_own_share(Cluster& cluster, const Read& read) {
  const Courier courier = {[&](int rank, std::string_view message) {
                             const auto bytes = std::as_bytes(std::span(message));
                             cluster.send(rank, Channel::collective, {bytes.begin(), bytes.end()});
                           },
                           [&](int rank) {
                             const Message message = cluster.receive(rank, Channel::collective);
                             return std::string(reinterpret_cast<const char*>(message.bytes.data()),
                                                message.bytes.size());
                           }};
  return read(Share{cluster.rank(), cluster.size(), cluster.size() > 1 ? &courier : nullptr});
}

}  // namespace gasket
