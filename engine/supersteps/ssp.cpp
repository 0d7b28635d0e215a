// Stale-synchronous supersteps (Ho et al., 2013). At each clock a worker sends its peers one
// message for their masters and one for their mirrors, and goes on with the latest that it has from
// them.
//
// An update crosses two hops, master to mirror and mirror to master, and the staleness s bounds
// both together: sums and signals carry the clock up to which they reflect *all* updates, and a
// master at clock t waits until that is t - s - 1 or more.

#include <gasket/engine/supersteps/phases.hpp>

#include <algorithm>
#include <deque>

namespace gasket::detail {
namespace {

using Clock = std::int64_t;

struct Peer {
  Clock ghost_clock = 0;  ///< of the last ghosts read; the first values count as a clock's
  bool awaits_scatter = false;
  Clock sums_read = 0;
  Clock sums_reflect = -1;
  Message latest;
  Reader sums{{}};  ///< in `latest`
  std::deque<Report> reports;
};

class SspEngine {
 public:
  explicit SspEngine(Run& run)
      : run_(run),
        cluster_(run.cluster),
        staleness_(run.options.staleness),
        first_clock_(static_cast<Clock>(run.kernel.superstep)),
        phases_(run),
        peers_(cluster_.size(), {.ghost_clock = first_clock_ - 1, .sums_read = first_clock_ - 1}),
        unheard_(run.unheard.begin(), run.unheard.end()) {}

  void run() {
    const Clock first_reported = first_clock_ - std::ssize(unheard_);
    for (bool all = run_.start_with_all;;) {
      send_sums(all);
      read_sums();
      update(all);
      ++clock_;
      read_ghosts(oldest_allowed());
      if (oldest_allowed() >= first_reported) {
        const std::optional<Step> step = global_step();
        if (!step) break;
        all = step->signals_all();
      } else {
        // The first step has yet to be heard, and a sparse superstep over all is ten times as dear.
        all = run_.kernel.needs().step_signals_all;
      }
      std::exchange(saves_, false) ? scatter_and_save(all) : scatter(all);
    }
    drain();
  }

 private:
  Clock oldest_allowed() const { return clock_ - staleness_ - 1; }
  Peer& self() { return peers_[cluster_.rank()]; }

  std::optional<Message> next(int peer, Channel channel, bool needed) {
    return needed ? cluster_.receive(peer, channel) : cluster_.try_receive(peer, channel);
  }

  /// Takes all the ghosts that have come, and waits for those up to clock `needed`.
  void read_ghosts(Clock needed) {
    for_each_peer(cluster_, [&](int rank) {
      Peer& peer = peers_[rank];
      while (const auto message = next(rank, Channel::to_mirrors, peer.ghost_clock < needed)) {
        // A scatter with messages or writes must see each ghost that asked for it.
        if (peer.awaits_scatter && !run_.kernel.needs().scatter_only_signals()) scatter(false);
        Reader reader(message->bytes);
        reader(peer.reports.emplace_back());
        phases_.read_ghosts(rank, reader);
        ++peer.ghost_clock;
        peer.awaits_scatter = true;
      }
    });
  }

  void scatter(bool all_will_run) {
    if (!all_will_run || !run_.kernel.needs().scatter_only_signals()) {
      phases_.scatter();
    } else {
      // With staleness, the updates at this clock may come too early to see what signals them.
      staleness_ == 0 ? phases_.skip_scatter() : phases_.defer_scatter();
    }
    for (Peer& peer : peers_) peer.awaits_scatter = false;
  }

  std::vector<Report> take_reports() {
    std::vector<Report> reports;
    for (Peer& peer : peers_) {
      reports.push_back(std::move(peer.reports.front()));
      peer.reports.pop_front();
    }
    return reports;
  }

  /// Every worker runs the step for a clock exactly s + 1 clocks later, the first time that all
  /// reports are sure to be in, so all decide alike. Returns nothing if the run is over.
  std::optional<Step> global_step() {
    const std::vector<Report> reports =
        unheard_.empty() ? take_reports() : std::vector{unheard_[0]};
    if (!unheard_.empty()) unheard_.pop_front();
    if (std::ranges::all_of(reports, [](const Report& report) { return report.updates == 0; })) {
      // Whatever an update or a step sets off happens within s + 1 clocks.
      if (++idle_clocks_ > staleness_) return std::nullopt;
      return Step();
    }
    idle_clocks_ = 0;
    const Step step = run_.global_step(reports, staleness_ == 0, staleness_);
    if (step.stops()) return std::nullopt;
    saves_ = run_.checkpoint_is_due(reports);
    return step;
  }

  void send_sums(bool all) {
    Clock reflected = clock_ - 1;
    for_each_peer(cluster_,
                  [&](int rank) { reflected = std::min(reflected, peers_[rank].ghost_clock); });
    for_each_peer(cluster_, [&](int rank) { phases_.outgoing(rank)(reflected); });
    phases_.write_signals();
    phases_.gather_mirrors(all);
    phases_.write_all_sums();
    phases_.send(Channel::to_masters);
  }

  void read_sums() {
    const Clock needed = std::max(oldest_allowed(), first_clock_ - 1);
    for_each_peer(cluster_, [&](int rank) {
      while (auto message = next(rank, Channel::to_masters, peers_[rank].sums_reflect < needed)) {
        take_sums(peers_[rank], std::move(*message));
      }
    });
  }

  void take_sums(Peer& peer, Message message) {
    peer.latest = std::move(message);
    peer.sums = Reader(peer.latest.bytes);
    peer.sums(peer.sums_reflect);
    phases_.read_signals(peer.sums);
    ++peer.sums_read;
  }

  void update(bool all) {
    phases_.choose_active(all);
    phases_.gather_masters();
    for_each_peer(cluster_, [&](int rank) {
      Reader sums = peers_[rank].sums;
      phases_.read_all_sums(rank, sums);
    });
    const Report& report = self().reports.emplace_back(phases_.apply());
    phases_.drop_unused_sums();
    for_each_peer(cluster_, [&](int rank) { phases_.outgoing(rank)(report); });
    phases_.write_ghosts();
    phases_.send(Channel::to_mirrors);
  }

  /// All workers leave at the same clock. What they sent must not reach the next run.
  void drain() {
    read_ghosts(clock_ - 1);
    if (run_.kernel.needs().writes_edges) scatter(false);
    drain_sums();
  }

  void drain_sums() {
    for_each_peer(cluster_, [&](int rank) {
      while (peers_[rank].sums_read < clock_ - 1) {
        take_sums(peers_[rank], cluster_.receive(rank, Channel::to_masters));
      }
    });
  }

  /// All workers do so at the same clock, once they have all that was sent before it. The steps of
  /// the last s clocks are not run early, but saved.
  void scatter_and_save(bool all) {
    read_ghosts(clock_ - 1);
    scatter(all);
    drain_sums();
    phases_.exchange_signals();
    while (!self().reports.empty()) unheard_.push_back(run_.snapshots.merge(take_reports()));
    run_.snapshots.save(all, {unheard_.begin(), unheard_.end()});
  }

  Run& run_;
  Cluster& cluster_;
  const Clock staleness_;
  const Clock first_clock_;  // 1, unless the run has resumed
  Phases phases_;
  std::vector<Peer> peers_;
  std::deque<Report> unheard_;  // merged for a checkpoint; they come before the peers' own
  bool saves_ = false;
  Clock clock_ = first_clock_;
  Clock idle_clocks_ = 0;
};

}  // namespace

void run_ssp(Run& run) { SspEngine(run).run(); }

}  // namespace gasket::detail
