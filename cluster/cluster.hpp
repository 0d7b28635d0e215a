#pragma once

#include <gasket/base/bytes.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace gasket {

/// Messages between two workers stay in order within a channel, and channels never hold each other
/// up.
enum class Channel : std::uint8_t { collective, to_masters, to_mirrors, updates };

struct Message {
  int sender = 0;
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> storage;  ///< keeps `bytes` alive
};

class Transport;

/// One worker's link to the others. Every member may be called from any thread, with one receiver
/// at a time. Once any worker has failed, receiving throws.
class Cluster {
 public:
  /// A cluster of one worker, which opens no socket.
  Cluster();
  Cluster(int rank, int size, std::unique_ptr<Transport> transport);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Never blocks, and does not copy. `peer` is another worker.
  void send(int peer, Channel channel, Bytes bytes);

  /// Waits for the next message from `peer`.
  Message receive(int peer, Channel channel);

  /// The next message from `peer`, if it has arrived.
  std::optional<Message> try_receive(int peer, Channel channel);

  /// The next message from any worker, if one arrives within `patience`, which may be zero.
  std::optional<Message> receive_any(Channel channel, std::chrono::milliseconds patience);

  /// The payload of all that this worker has sent.
  std::uint64_t bytes_sent() const;

 private:
  int rank_ = 0;
  int size_ = 1;
  std::unique_ptr<Transport> transport_;
};

}  // namespace gasket
