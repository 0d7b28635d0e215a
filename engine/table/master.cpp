#include <gasket/engine/table/master.hpp>

#include <gasket/cluster/collectives.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gasket::tables {

Master::Master(Cluster& cluster, Channel channel, const TableSpec& spec, Cells& cells)
    : cluster_(cluster), channel_(channel), spec_(spec), cells_(cells), peers_(cluster.size()) {}

void Master::take_updates(Message message) {
  Peer& peer = peers_[message.sender];
  peer.waiting.push_back(std::move(message));
  advance();
}

void Master::take_request(int sender, Reader keys) {
  std::vector<Slot> slots;
  for (const std::uint64_t key : keys.read<std::vector<std::uint64_t>>()) {
    Cells::Row& row = cells_.row_of(key);
    row.readers.set(sender);
    cells_.append_slots(row, slots);
  }
  send_cells(sender, Header::Kind::rows, slots);
}

void Master::end_own_clock(const Header& header) {
  peers_[cluster_.rank()].latest = header;
  wake();
}

void Master::wake() {
  is_resting_ = false;
  advance();
}

Clock Master::slowest() const {
  Clock slowest = final_clock;
  for (const Peer& peer : peers_) slowest = std::min(slowest, peer.latest.clock);
  return slowest;
}

void Master::advance() {
  if (is_resting_) return;
  if (spec_.staleness != 0) {
    for (Peer& peer : peers_) {
      while (!peer.waiting.empty()) apply_next(peer);
    }
  } else if (round_is_complete()) {
    // In rank order, and while this worker waits, so that a repeated run gives the same bits.
    for (Peer& peer : peers_) {
      if (!peer.waiting.empty()) apply_next(peer);
    }
  }
  const Clock reached = slowest();
  if (reached == final_clock) return rest();
  for_each_peer(cluster_, [&](int rank) {
    const Peer& peer = peers_[rank];
    if (peer.awaits_answer && reached >= clock_needed(peer.latest.clock, spec_.staleness)) {
      answer(rank);
    }
  });
}

bool Master::round_is_complete() const {
  return std::ranges::all_of(peers_, [reached = slowest()](const Peer& peer) {
    return peer.latest.clock > reached || !peer.waiting.empty();
  });
}

void Master::apply_next(Peer& peer) {
  Reader reader(peer.waiting.front().bytes);
  reader(peer.latest);
  const Batch batch = cells_.read_batch(reader, spec_.update_bytes);
  cells_.apply(batch.slots, batch.numbers);
  for (const Slot slot : batch.slots) changed_.insert(slot);
  peer.waiting.pop_front();
  ++peer.applied;
  peer.awaits_answer = true;
}

void Master::share_out_changes() {
  if (cells_.is_fixed()) {
    for_each_peer(cluster_, [&](int rank) { peers_[rank].unheard.insert_all(changed_); });
    return changed_.clear();
  }
  changed_.drain([&](Slot slot) {
    const Cells::Row& row = cells_.row_at(slot);
    for_each_peer(cluster_, [&](int rank) {
      if (row.readers[rank]) peers_[rank].unheard.insert(slot);
    });
  });
}

void Master::answer(int rank) {
  share_out_changes();
  std::vector<Slot> slots;
  peers_[rank].unheard.drain([&](Slot slot) { slots.push_back(slot); });
  peers_[rank].awaits_answer = false;
  send_cells(rank, Header::Kind::changes, slots);
}

void Master::send_cells(int rank, Header::Kind kind, std::span<const Slot> slots) {
  Writer writer;
  writer(Header{kind, slowest(), peers_[rank].applied});
  cells_.write_cells(slots, writer);
  cluster_.send(rank, channel_, writer.take());
}

void Master::rest() {
  for_each_peer(cluster_, [&](int rank) {
    if (peers_[rank].latest.kind != peers_[cluster_.rank()].latest.kind) {
      throw std::logic_error(
          "one worker synchronizes a table that another has destroyed; all workers must make "
          "matching calls");
    }
  });
  for_each_peer(cluster_, [&](int rank) { answer(rank); });
  for (Peer& peer : peers_) peer.latest = {};
  is_resting_ = true;
}

}  // namespace gasket::tables
