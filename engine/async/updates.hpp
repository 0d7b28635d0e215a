#pragma once

#include <gasket/engine/async/mail.hpp>
#include <gasket/engine/async/scheduler.hpp>
#include <gasket/engine/async/scope_locks.hpp>
#include <gasket/engine/engines.hpp>

#include <atomic>
#include <memory>
#include <optional>

namespace gasket::detail {

/// An update's stay at one replica of its vertex.
struct Visit {
  LockAttempt lock;
  /// Still to come, the next one last; the master is here if this is where the update started.
  std::vector<Replica> itinerary;
};

/// What one thread has in hand.
struct alignas(64) Desk {
  std::size_t lane = 0;
  std::vector<Index> claims;  ///< scheduled masters, each waiting for its last update to end
  std::vector<Visit> visits;  ///< each waiting for its lock
  std::vector<Index> ready;   ///< masters whose sums are complete
  std::int64_t work_change = 0;
  std::uint64_t updates = 0;
  std::vector<Scheduled> to_schedule;
};

/// Takes the updates of the asynchronous engine through their stages.
///
/// An update visits the replicas of its vertex in rank order. At each it locks the vertex against
/// its neighbours there, and adds the local edges to a sum that it carries along. The master then
/// applies, and every replica takes the new ghost, scatters and unlocks. Two neighbours both have a
/// replica where their edge is, so they never overlap, and the fixed order rules out deadlock.
/// Without locks, an update visits only the replicas that have something to gather.
class Updates {
 public:
  Updates(Run& run, Mail& mail);

  /// Queued vertices, and whatever is on the threads' desks.
  bool has_work() const { return work_.load() > 0; }

  /// Starts some updates and carries on those that waited. Returns whether anything moved.
  bool advance(Desk& desk);
  /// Acts on a record from another worker. One thread at a time, then `settle`.
  void read(Reader& record, Desk& desk);
  /// Passes on the signals that the desk's lane has collected, and books its work.
  void settle(Desk& desk);

  /// Has all workers finish the updates that are under way and start no others.
  void pause();
  /// Schedules what `pause` held back, and all masters if `all`. Returns whether there is any work.
  bool resume(bool all, Desk& desk);

  /// The count of each master's updates.
  void copy_turns(std::span<std::uint32_t> counts) const;

 private:
  struct Turns {
    std::atomic<bool> running = false;
    std::uint32_t taken = 0;  ///< seeds its random numbers, which so do not depend on the schedule
  };

  void take_from_queue(Desk& desk);
  bool start(Index master, Desk& desk);
  bool try_visit(Visit& visit, Desk& desk);
  void travel(Index here, std::vector<Replica> itinerary, Desk& desk);
  void finish(Index master, Desk& desk);
  void scatter_and_unlock(Index vertex, bool scatters, Desk& desk);
  void send_far_signals(Desk& desk);

  Run& run_;
  Kernel& kernel_;
  const Layout& layout_;
  Mail& mail_;
  const Rank rank_;
  const Edges ghost_directions_;
  std::unique_ptr<WorkQueue> queue_;
  std::optional<ScopeLocks> locks_;
  std::vector<Turns> turns_;  // for each master

  alignas(64) std::atomic<std::int64_t> work_ = 0;
  alignas(64) std::atomic<std::int64_t> travelling_ = 0;
  std::atomic<bool> paused_ = false;
  std::mutex rare_mutex_;  // guards held_back_, signals to ids, and the Run
  std::vector<Index> held_back_;
};

}  // namespace gasket::detail
