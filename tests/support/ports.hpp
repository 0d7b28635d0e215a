#pragma once

#include <gasket/base/descriptor.hpp>

#include <netinet/in.h>
#include <sys/socket.h>

#include <string>
#include <vector>

namespace gasket::test {

inline sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// The port that a descriptor is bound to; 0 unless it is an IPv4 socket.
inline int port_of(int descriptor) {
  sockaddr_in address{};
  socklen_t size = sizeof(address);
  getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
  return address.sin_family == AF_INET ? ntohs(address.sin_port) : 0;
}

/// A port on loopback at which a coordinator can listen, and which no one else is given meanwhile.
class ReservedPort {
 public:
  ReservedPort() {
    const int yes = 1;
    setsockopt(socket_.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    const sockaddr_in any = loopback(0);
    checked(bind(socket_.number(), reinterpret_cast<const sockaddr*>(&any), sizeof(any)), "bind");
  }

  int number() const { return port_of(socket_.number()); }
  std::string address() const { return "127.0.0.1:" + std::to_string(number()); }

 private:
  Descriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

/// The TCP ports at which this process listens.
inline std::vector<int> listening_ports() {
  std::vector<int> ports;
  for (int descriptor = 0; descriptor < 1024; ++descriptor) {
    int listens = 0;
    socklen_t size = sizeof(listens);
    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
    if (listens != 0 && port_of(descriptor) != 0) ports.push_back(port_of(descriptor));
  }
  return ports;
}

}  // namespace gasket::test
