#pragma once

#include <gasket/base/stopwatch.hpp>
#include <gasket/engine/checkpoint/snapshots.hpp>
#include <gasket/engine/kernel/kernel.hpp>
#include <gasket/engine/recording.hpp>
#include <gasket/engine/route.hpp>

// What the three engines have in common.

namespace gasket::detail {

/// What each worker tells all others before a global step.
struct Report {
  Bytes totals;
  std::uint64_t updates = 0;
  double seconds = 0;
  bool stop = false;
  bool wants_checkpoint = false;

  void serialize(auto& archive) { archive(totals, updates, seconds, stop, wants_checkpoint); }
};

/// What the reports add up to, but for their totals, which are appended to `totals`.
Step step_after(std::span<const Report> reports, std::vector<Bytes>& totals);

/// One run of a kernel: its options, and the counts that it keeps.
class Run {
 public:
  Run(Kernel& running, const RunOptions& settled, bool with_all)
      : kernel(running),
        cluster(running.graph().cluster()),
        options(settled),
        start_with_all(with_all),
        ghost_route(running.layout(), cluster.size(), running.needs().ghost_directions()),
        recording(cluster, settled) {}

  /// Moves the lane's signals to ids into `far_signals`, and notes a request to stop.
  void empty_lane(Lane& lane, Bytes& far_signals);

  /// This worker's report, after `updates` more updates.
  Report report(std::uint64_t updates, bool reset_totals = true);

  /// Ends a superstep: runs the program's global step on all workers' reports.
  Step global_step(std::span<const Report> reports, bool synchronous, std::uint64_t staleness = 0);

  /// Shows the program its totals so far, in the middle of an asynchronous stretch.
  Step monitor(std::span<const Report> reports);

  /// Whether to save one after the global step that has just seen these reports.
  bool checkpoint_is_due(std::span<const Report> reports) const;

  double seconds() const { return seconds_before + stopwatch_.seconds(); }

  Kernel& kernel;
  Cluster& cluster;
  const RunOptions& options;
  bool start_with_all;
  const Route ghost_route;

  Recording recording;
  RunStats& stats = recording.stats;
  std::uint64_t far_signals_sent = 0;
  bool stop_requested = false;  ///< by an update on this worker

  // Of a run that has resumed.
  double seconds_before = 0;
  std::vector<Report> unheard;  ///< as the engine gave them to `Snapshots::save`

  Snapshots snapshots{*this};

 private:
  Stopwatch stopwatch_;
};

void run_sync(Run& run);
void run_ssp(Run& run);
void run_async(Run& run);

}  // namespace gasket::detail
