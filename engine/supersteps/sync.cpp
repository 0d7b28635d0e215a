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
    for (bool all = run_.start_with_all;;) {
      if (!all || needs.messages) {
        if (!exchange_signals() && !all) return;
      }
      phases_.choose_active(all);
      all ? gather_all() : gather_active();
      const Step step = run_.global_step(publish(phases_.apply()), true);
      all = step.signals_all();
      const bool signals_matter = !step.stops() && (!all || needs.messages);
      signals_matter || needs.writes_edges ? phases_.scatter() : phases_.skip_scatter();
      if (step.stops()) return;
    }
  }

 private:
  /// Returns whether any vertex on any worker is signalled.
  bool exchange_signals() {
    bool any = phases_.has_signals();
    if (run_.cluster.size() == 1) return any;
    for_each_peer(run_.cluster, [&](int peer) { phases_.outgoing(peer)(any); });
    phases_.write_signals();
    phases_.send(Channel::to_masters);
    receive(Channel::to_masters, [&](int /*peer*/, Reader& reader) {
      any = reader.read<bool>() || any;
      phases_.read_signals(reader);
    });
    return any;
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
