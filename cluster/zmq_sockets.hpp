#pragma once

#include <gasket/base/descriptor.hpp>
#include <gasket/cluster/key.hpp>

#include <zmq.hpp>

#include <cerrno>
#include <optional>
#include <string>
#include <thread>

namespace gasket {

/// A signal, such as that of Ctrl-Z, can interrupt any ZeroMQ call.
auto despite_signals(const auto& call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

/// A socket that listens already, and the ZeroMQ address that it listens at.
struct Listener {
  Descriptor socket;
  std::string address;
};

/// ZeroMQ allocates what a frame claims to need, even before its sender has shown a key. So a
/// listener that strangers can reach takes none longer than this.
inline constexpr std::size_t longest_frame = std::size_t{1} << 24;

/// Makes one process's sockets, which must not outlive it. With a key, all their traffic is
/// encrypted, and they talk only to holders of the same key.
class ZmqSockets {
 public:
  explicit ZmqSockets(std::optional<Key> key);
  ZmqSockets(const ZmqSockets&) = delete;
  ZmqSockets& operator=(const ZmqSockets&) = delete;
  ~ZmqSockets();

  /// Its queues have no limit, and what is unsent when it closes is dropped.
  zmq::socket_t make(zmq::socket_type type);

  void listen(zmq::socket_t& socket, Listener listener) const;
  void connect(zmq::socket_t& socket, const std::string& address) const;

 private:
  void check_keys(zmq::socket_t requests) const;

  std::optional<Key> key_;
  zmq::context_t context_;
  std::jthread doorkeeper_;
};

}  // namespace gasket
