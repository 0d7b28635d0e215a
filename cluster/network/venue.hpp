#pragma once

#include <gasket/cluster/network/membership.hpp>
#include <gasket/cluster/zmq_sockets.hpp>

#include <memory>
#include <string>

namespace gasket {

/// Where the workers listen: at TCP ports, or at files in a folder that only their user can enter.
/// A *place* names a listener in a way that means the same to every worker.
class Venue {
 public:
  /// Waits for the coordinator's name to resolve, as that of a pod does only once it runs.
  static std::unique_ptr<Venue> of(const Membership& membership);

  Venue() = default;
  Venue(const Venue&) = delete;
  Venue& operator=(const Venue&) = delete;
  virtual ~Venue() = default;

  struct Door {
    Descriptor socket;
    std::string place;
  };
  virtual Door listen_as_worker() = 0;
  virtual Descriptor listen_as_coordinator() = 0;

  virtual std::string coordinators_place() const = 0;
  /// What ZeroMQ connects to.
  virtual std::string address_of(const std::string& place) const = 0;
};

}  // namespace gasket
