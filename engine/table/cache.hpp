#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/engine/table/cells.hpp>
#include <gasket/engine/table/master.hpp>
#include <gasket/engine/table/protocol.hpp>
#include <gasket/engine/table/slot_set.hpp>

#include <deque>
#include <span>
#include <vector>

namespace gasket::tables {

/// A worker as the user of other masters' rows. A cached cell is always the master's, as last
/// heard, with this worker's later updates on top.
class Cache {
 public:
  Cache(Cluster& cluster, Channel channel, const TableSpec& spec, Cells& cells, Master& own);

  /// Keeps updates that have been applied here, for their masters.
  void keep(std::span<const Slot> slots, const std::byte* updates);
  void send_updates(const Header& header);

  /// Asks the masters for rows. One request is under way at a time.
  void request(std::span<const std::uint64_t> keys);
  bool awaits_rows() const { return answers_awaited_ > 0; }

  void take_cells(int master, const Header& header, Reader reader);

  /// Whether the cache has the updates of all workers up to `clock`.
  bool reflects(Clock clock) const;
  /// After a synchronization.
  void restart_clocks();

 private:
  struct Updates {
    std::vector<Slot> slots;
    Bytes numbers;
  };
  struct Link {
    std::deque<Updates> unconfirmed;
    std::uint64_t confirmed = 0;
    Clock reflected = 0;
  };

  std::vector<std::vector<Slot>> take_due_slots(bool is_final);
  bool is_congested(int master) const;
  Updates unsent_of(std::vector<Slot> slots) const;
  void apply_again(const Link& link, std::span<const Slot> overwritten);

  Cluster& cluster_;
  Channel channel_;
  const TableSpec& spec_;
  Cells& cells_;
  Master& own_;
  std::vector<Link> links_;  // by master
  SlotSet has_unsent_;
  SlotSet overwritten_;
  int answers_awaited_ = 0;
};

}  // namespace gasket::tables
