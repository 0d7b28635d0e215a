#pragma once

#include <gasket/base/bytes.hpp>
#include <gasket/base/stopwatch.hpp>
#include <gasket/cluster/cluster.hpp>

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace gasket::detail {

/// Batches small records into messages, and finds the moment when every worker is idle and no
/// message is under way.
///
/// That is Mattern's four-counter method (1987). A worker that is idle tells all others how many
/// messages it has sent and received, and does so again once it has heard from them all. Two such
/// waves in a row with equal totals, sent and received, prove that nothing happened between them.
class Mail {
 public:
  explicit Mail(Cluster& cluster);

  /// Calls `write(writer)` to add a record for `peer`. Records reach a peer in the order in which
  /// they were added, by whichever threads.
  template <class Write>
  void post(int peer, const Write& write) {
    Outbox& outbox = outboxes_[peer];
    const std::scoped_lock lock(outbox.mutex);
    write(outbox.writer);
  }

  // The members below are for one thread at a time.

  /// Sends what has been posted. Unless `now`, it waits a moment for more, to save messages.
  void flush(bool now);

  /// Calls `read(reader)` for each record that has come or comes within `patience`. Returns whether
  /// there were any.
  bool receive(std::chrono::milliseconds patience, const std::function<void(Reader&)>& read);

  /// Call this while the worker has nothing to do. True means that no worker has, or will have. The
  /// workers must then pass a collective call before they post again.
  bool all_idle();

 private:
  struct alignas(64) Outbox {
    std::mutex mutex;
    Writer writer;
  };
  struct Counts {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;

    bool operator==(const Counts&) const = default;
  };

  Cluster* cluster_;
  std::vector<Outbox> outboxes_;
  Stopwatch since_flush_;
  Counts counts_;
  std::vector<std::deque<Counts>> waves_;  // by worker, this one included
  std::optional<Counts> last_wave_;
};

}  // namespace gasket::detail
