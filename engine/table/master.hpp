#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/engine/table/cells.hpp>
#include <gasket/engine/table/protocol.hpp>
#include <gasket/engine/table/slot_set.hpp>

#include <deque>
#include <optional>
#include <vector>

namespace gasket::tables {

/// A worker as the master of its rows: applies the others' updates, and refreshes their caches.
class Master {
 public:
  Master(Cluster& cluster, Channel channel, const TableSpec& spec, Cells& cells);

  void take_updates(Message message);
  void take_request(int sender, Reader keys);

  /// This worker's own pushes are in the cells already.
  void note_changed(Slot slot) { changed_.insert(slot); }
  void end_own_clock(const Header& header);

  /// From a synchronization until its own worker goes on, a master leaves its rows as they are.
  bool is_resting() const { return is_resting_; }
  void wake();

  /// The clock of the slowest worker whose updates are in.
  Clock slowest() const;
  /// Whether it has answered all workers, since its own began to synchronize.
  bool has_synchronized() const { return peers_[cluster_.rank()].latest.clock != final_clock; }

 private:
  struct Peer {
    std::deque<Message> waiting;
    Header latest;  // of those applied
    std::uint64_t applied = 0;
    bool awaits_answer = false;
    SlotSet unheard;
  };

  void advance();
  bool round_is_complete() const;
  void apply_next(Peer& peer);
  void share_out_changes();
  void answer(int rank);
  void send_cells(int rank, Header::Kind kind, std::span<const Slot> slots);
  void rest();

  Cluster& cluster_;
  Channel channel_;
  const TableSpec& spec_;
  Cells& cells_;
  std::vector<Peer> peers_;  // this worker too, for its clock
  SlotSet changed_;
  bool is_resting_ = true;
};

}  // namespace gasket::tables
