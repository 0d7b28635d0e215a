// Bulk-synchronous supersteps. A dense one takes two exchanges: sums to masters, ghosts to mirrors.
// A sparse one first sends signals to masters and, if it gathers, requests to mirrors.

#include <gasket/engine/supersteps/phases.hpp>

namespace gasket::detail {
namespace {

class SyncEngine {
 public:
  explicit SyncEngine(Run& run) : run_(run), phases_(run) {}

  void run() {
    const Needs& needs = run_.kernel.needs();
    bool all = run_.start_with_all;
    if (!catch_up(all)) return;
    for (bool saves = false;;) {
      if (!all || needs.messages) {
        if (!phases_.exchange_signals() && !all) return;
      }
      if (saves) run_.snapshots.save(all, {});
      phases_.choose_active(all);
      all ? gather_all() : gather_active();
      const std::vector<Report> reports = publish(phases_.apply());
      const Step step = run_.global_step(reports, true);
      saves = run_.checkpoint_is_due(reports);
      all = step.signals_all();
      const bool signals_matter = !step.stops() && (!all || needs.messages);
      signals_matter || needs.writes_edges ? phases_.scatter() : phases_.skip_scatter();
      if (step.stops()) return;
    }
  }

 private:
  /// A checkpoint from ssp on several workers has steps to catch up on. Returns false if one stops.
  bool catch_up(bool& all) {
    for (const Report& report : run_.unheard) {
      if (report.updates == 0) continue;
      const Step step = run_.global_step({&report, 1}, false, run_.options.staleness);
      if (step.stops()) return false;
      all = all || step.signals_all();
    }
    return true;
  }

  void gather_all() {
    if (!phases_.gathers()) return phases_.gather_masters();
    phases_.gather_mirrors(true);
    phases_.write_all_sums();
    phases_.send(Channel::to_masters);
    phases_.gather_masters();
    receive(Channel::to_masters,
            [&](int peer, Reader& sums) { phases_.read_all_sums(peer, sums); });
  }

  void gather_active() {
    if (!phases_.gathers() || run_.cluster.size() == 1) return phases_.gather_masters();
    phases_.write_requests();
    phases_.send(Channel::to_mirrors);
    receive(Channel::to_mirrors,
            [&](int peer, Reader& request) { phases_.answer_request(peer, request); });
    phases_.send(Channel::to_masters);
    phases_.gather_masters();
    receive(Channel::to_masters, [&](int peer, Reader& sums) { phases_.read_answer(peer, sums); });
  }

  /// Returns every worker's report.
  std::vector<Report> publish(const Report& mine) {
    std::vector<Report> reports(run_.cluster.size(), mine);
    for_each_peer(run_.cluster, [&](int peer) { phases_.outgoing(peer)(mine); });
    phases_.write_ghosts();
    phases_.send(Channel::to_mirrors);
    receive(Channel::to_mirrors, [&](int peer, Reader& reader) {
      reader(reports[peer]);
      phases_.read_ghosts(peer, reader);
    });
    return reports;
  }

  template <class Read>
  void receive(Channel channel, const Read& read) {
    for_each_peer(run_.cluster, [&](int peer) {
      const Message message = run_.cluster.receive(peer, channel);
      Reader reader(message.bytes);
      read(peer, reader);
    });
  }

  Run& run_;
  Phases phases_;
};

}  // namespace

void run_sync(Run& run) { SyncEngine(run).run(); }

}  // namespace gasket::detail
