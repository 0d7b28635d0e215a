// The asynchronous engine. Every thread starts updates as the scheduler hands them out, and takes
// its turn at the network. Workers meet only when no work is left anywhere, for the global step, or
// when a program's `monitor` or a checkpoint is due.

#include <gasket/engine/async/updates.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/engine/recording.hpp>

#include <algorithm>
#include <thread>

namespace gasket::detail {
namespace {

using namespace std::chrono_literals;

constexpr double monitor_interval_seconds = 0.1;
constexpr std::uint64_t updates_between_points = 4096;

class AsyncEngine {
 public:
  explicit AsyncEngine(Run& run)
      : run_(run), mail_(run.cluster), updates_(run, mail_), desks_(thread_count()) {
    for (std::size_t lane = 0; lane < desks_.size(); ++lane) desks_[lane].lane = lane;
  }

  void run() {
    bool any_work = resume(run_.start_with_all);
    for (std::uint64_t unreported = 0; any_work;) {
      unreported += work_until_idle();
      plot_updates();
      const bool paused_with_work = resume(false);
      Report mine = run_.report(unreported, !paused_with_work);
      mine.wants_checkpoint = wants_checkpoint();
      std::vector<Report> reports = all_gather(run_.cluster, mine);
      reports.insert(reports.end(), run_.unheard.begin(), run_.unheard.end());
      // A run that an update has stopped still gets its last global step, as on the other engines.
      const bool goes_on = paused_with_work && std::ranges::none_of(reports, &Report::stop);
      const Step step = goes_on ? run_.monitor(reports) : run_.global_step(reports, false);
      if (step.stops()) return;
      if (!paused_with_work) {
        unreported = 0;
        run_.unheard.clear();
        ++run_.kernel.superstep;
      }
      any_work = resume(step.signals_all());
      if (any_work && std::ranges::any_of(reports, &Report::wants_checkpoint)) {
        save(paused_with_work ? std::vector{run_.snapshots.merge(reports)} : std::vector<Report>());
      }
    }
  }

 private:
  /// Returns whether any worker has work.
  bool resume(bool all) {
    return all_reduce(run_.cluster, static_cast<int>(updates_.resume(all, desks_[0]))) > 0;
  }

  /// A round is as many updates as there are masters.
  bool wants_checkpoint() const {
    const Checkpointer& checkpointer = run_.snapshots.checkpointer();
    if (!checkpointer.saves()) return false;
    const std::uint64_t rounds =
        unsaved_updates_ / std::max<Index>(1, run_.kernel.layout().master_count);
    return checkpointer.is_urgent() ||
           (checkpointer.every_rounds() > 0 && rounds >= checkpointer.every_rounds());
  }

  void save(std::vector<Report> unheard) {
    updates_.copy_turns(run_.snapshots.turns);
    run_.snapshots.save(false, std::move(unheard));
    unsaved_updates_ = 0;
  }

  /// Returns the number of updates.
  std::uint64_t work_until_idle() {
    over_ = false;
    stretch_ = {};
    // No task waits for another to start: any one of them can finish all the work.
    parallel_tasks(desks_.size(), [&](std::size_t lane) {
      try {
        work(desks_[lane]);
      } catch (...) {
        over_ = true;
        throw;
      }
    });
    run_.kernel.close_lanes(desks_.size());
    std::uint64_t count = 0;
    for (Desk& desk : desks_) count += std::exchange(desk.updates, 0);
    run_.stats.updates += count;
    return count;
  }

  void work(Desk& desk) {
    for (int idle_turns = 0; !over_.load(std::memory_order_relaxed);) {
      const std::uint64_t before = desk.updates;
      const bool moved = updates_.advance(desk);
      if (desk.updates > before) count_updates(desk, desk.updates - before);
      if (tend_network(desk, moved) || moved) {
        idle_turns = 0;
      } else {
        constexpr int patient_turns = 256;
        ++idle_turns < patient_turns ? std::this_thread::yield()
                                     : std::this_thread::sleep_for(50us);
      }
    }
  }

  void count_updates(const Desk& desk, std::uint64_t count) {
    run_.options.progress.advance(count);
    if (desk.updates % updates_between_points < count) plot_updates();
    if (counts_rounds_) unsaved_updates_ += count;
  }

  void plot_updates() const {
    const Progress& progress = run_.options.progress;
    progress.plot(updates_curve, static_cast<double>(progress.snapshot().done));
  }

  /// Returns whether records came.
  bool tend_network(Desk& desk, bool busy) {
    const bool alone = run_.cluster.size() == 1;
    const bool pauses = wants_checkpoint() || (run_.kernel.needs().monitor &&
                                               stretch_.seconds() > monitor_interval_seconds);
    if (alone && busy && !pauses) return false;
    const std::unique_lock lock(network_, std::try_to_lock);
    if (!lock || over_) return false;
    const bool has_work = updates_.has_work();
    if (!has_work && mail_.all_idle()) return over_ = true;
    // Only a worker with work may send: an idle one has promised the others not to.
    if (has_work && pauses) updates_.pause();
    if (alone) return false;
    mail_.flush(!busy);
    const bool can_wait = !busy && (!has_work || desks_.size() == 1);
    const bool any =
        mail_.receive(can_wait ? 1ms : 0ms, [&](Reader& record) { updates_.read(record, desk); });
    updates_.settle(desk);
    return any;
  }

  Run& run_;
  Mail mail_;
  Updates updates_;
  std::vector<Desk> desks_;
  std::mutex network_;
  std::atomic<bool> over_ = false;
  Stopwatch stretch_;
  const bool counts_rounds_ = run_.snapshots.checkpointer().every_rounds() > 0;
  std::atomic<std::uint64_t> unsaved_updates_ = 0;
};

}  // namespace

void run_async(Run& run) { AsyncEngine(run).run(); }

}  // namespace gasket::detail
