#include <gasket/cluster/zmq_transport.hpp>

#include <zmq.hpp>

#include <cerrno>
#include <cstdint>
#include <mutex>
#include <utility>

namespace gasket {
namespace {

// A signal, such as that of Ctrl-Z, can interrupt any ZeroMQ call.
auto despite_signals(const auto& call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

zmq::message_t adopt(Bytes bytes) {
  if (bytes.empty()) return {};
  auto owner = std::make_unique<Bytes>(std::move(bytes));
  const auto destroy = [](void* /*data*/, void* hint) { delete static_cast<Bytes*>(hint); };
  zmq::message_t frame(owner->data(), owner->size(), destroy, owner.get());
  std::ignore = owner.release();
  return frame;
}

/// One PULL socket for all that arrives, and a PUSH socket for each peer. Queues have no limit, so
/// two workers that both send before they receive cannot deadlock.
class ZmqTransport final : public Transport {
 public:
  ZmqTransport(int rank, const std::vector<std::string>& addresses, Descriptor listener)
      : incoming_(context_, zmq::socket_type::pull), outgoing_(addresses.size()) {
    incoming_.set(zmq::sockopt::rcvhwm, 0);
    incoming_.set(zmq::sockopt::use_fd, listener.release());
    despite_signals([&] { incoming_.bind(addresses[rank]); });
    for (int peer = 0; peer < std::ssize(addresses); ++peer) {
      if (peer == rank) continue;
      zmq::socket_t& socket = outgoing_[peer].socket;
      socket = zmq::socket_t(context_, zmq::socket_type::push);
      socket.set(zmq::sockopt::sndhwm, 0);
      socket.set(zmq::sockopt::linger, 0);
      despite_signals([&] { socket.connect(addresses[peer]); });
    }
  }

  void send(int peer, Label label, Bytes bytes) override {
    zmq::message_t head(&label, sizeof(label));
    zmq::message_t body = adopt(std::move(bytes));
    Outgoing& link = outgoing_[peer];
    const std::scoped_lock lock(link.mutex);
    despite_signals([&] { return link.socket.send(head, zmq::send_flags::sndmore); });
    despite_signals([&] { return link.socket.send(body, zmq::send_flags::none); });
  }

  std::optional<Envelope> receive(std::chrono::milliseconds patience) override {
    incoming_.set(zmq::sockopt::rcvtimeo, static_cast<int>(patience.count()));
    zmq::message_t frame;
    if (!receive_frame(frame)) return std::nullopt;
    const auto label = from_bytes<Label>({frame.data<std::byte>(), frame.size()});
    if (!frame.more() || !receive_frame(frame)) throw std::runtime_error("a message has no body");

    // Short messages lie in a shared buffer, at any offset.
    const auto* first = frame.data<std::byte>();
    if (reinterpret_cast<std::uintptr_t>(first) % alignof(std::uint64_t) != 0) {
      return make_envelope(label, Bytes(first, first + frame.size()));
    }
    return make_envelope(label, std::move(frame));
  }

 private:
  struct Outgoing {
    std::mutex mutex;  // sockets are not thread-safe
    zmq::socket_t socket;
  };

  bool receive_frame(zmq::message_t& frame) {
    return despite_signals([&] { return incoming_.recv(frame).has_value(); });
  }

  zmq::context_t context_;
  zmq::socket_t incoming_;
  std::vector<Outgoing> outgoing_;
};

}  // namespace

std::unique_ptr<Transport> zmq_transport(int rank, const std::vector<std::string>& addresses,
                                         Descriptor listener) {
  return std::make_unique<ZmqTransport>(rank, addresses, std::move(listener));
}

}  // namespace gasket
