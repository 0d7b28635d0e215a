#include <gasket/engine/table/cache.hpp>

#include <gasket/cluster/collectives.hpp>

#include <algorithm>
#include <utility>

namespace gasket::tables {

Cache::Cache(Cluster& cluster, Channel channel, const TableSpec& spec, Cells& cells, Master& own)
    : cluster_(cluster),
      channel_(channel),
      spec_(spec),
      cells_(cells),
      own_(own),
      links_(cluster.size()),
      has_unsent_(cells.count()) {}

// This worker's own rows are kept too: sorting them out costs less once a clock than once a push.
void Cache::keep(std::span<const Slot> slots, const std::byte* updates) {
  cells_.add_to_unsent(slots, updates);
  if (spec_.hogwild) {
    for (const Slot slot : slots) has_unsent_.insert_atomically(slot);
  } else {
    for (const Slot slot : slots) has_unsent_.insert(slot);
  }
}

/// With no staleness to bound the batches under way, updates add up here while a master is behind.
bool Cache::is_congested(int master) const {
  constexpr std::size_t most_unconfirmed = 4;
  return !spec_.staleness && links_[master].unconfirmed.size() >= most_unconfirmed;
}

std::vector<std::vector<Slot>> Cache::take_due_slots(bool is_final) {
  const auto is_held = [&](Slot slot, int master) {
    if (is_final || master == cluster_.rank()) return false;
    if (is_congested(master)) return true;
    return spec_.is_worth_sending &&
           !spec_.is_worth_sending(cells_.cell(slot), cells_.unsent(slot));
  };
  std::vector<std::vector<Slot>> due(cluster_.size());
  has_unsent_.drain([&](Slot slot) {
    const int master = cells_.master_of(slot);
    is_held(slot, master) ? has_unsent_.insert(slot) : due[master].push_back(slot);
  });
  return due;
}

Cache::Updates Cache::unsent_of(std::vector<Slot> slots) const {
  Bytes numbers(slots.size() * spec_.update_bytes);
  cells_.copy_unsent(slots, numbers.data());
  return {std::move(slots), std::move(numbers)};
}

void Cache::send_updates(const Header& header) {
  const bool is_final = header.clock == final_clock;
  std::vector<std::vector<Slot>> due = take_due_slots(is_final);
  for_each_peer(cluster_, [&](int master) {
    if (!is_final && is_congested(master)) return;
    const Updates& updates =
        links_[master].unconfirmed.emplace_back(unsent_of(std::move(due[master])));
    cells_.clear_unsent(updates.slots);
    Writer writer;
    writer(header);
    cells_.write_addresses(updates.slots, writer);
    std::copy_n(updates.numbers.data(), updates.numbers.size(),
                writer.extend(updates.numbers.size()));
    cluster_.send(master, channel_, writer.take());
  });
  cells_.clear_unsent(due[cluster_.rank()]);
  for (const Slot slot : due[cluster_.rank()]) own_.note_changed(slot);
  own_.end_own_clock(header);
}

void Cache::request(std::span<const std::uint64_t> keys) {
  std::vector<std::vector<std::uint64_t>> wanted(cluster_.size());
  for (const std::uint64_t key : keys) wanted[cells_.master_of_key(key)].push_back(key);
  for_each_peer(cluster_, [&](int master) {
    if (wanted[master].empty()) return;
    cluster_.send(master, channel_, to_bytes(Header{Header::Kind::request}, wanted[master]));
    ++answers_awaited_;
  });
}

void Cache::take_cells(int master, const Header& header, Reader reader) {
  Link& link = links_[master];
  for (; link.confirmed < header.applied; ++link.confirmed) link.unconfirmed.pop_front();
  const Batch batch = cells_.read_batch(reader, spec_.cell_bytes);
  cells_.overwrite(batch);
  apply_again(link, batch.slots);
  if (header.kind == Header::Kind::rows) {
    --answers_awaited_;
  } else {
    link.reflected = header.clock;
  }
}

/// Applies to cells from the master the updates that it had not got.
void Cache::apply_again(const Link& link, std::span<const Slot> overwritten) {
  if (!link.unconfirmed.empty()) {
    for (const Slot slot : overwritten) overwritten_.insert(slot);
    const std::size_t width = spec_.update_bytes;
    for (const Updates& sent : link.unconfirmed) {
      Updates lost;
      for (std::size_t i = 0; i < sent.slots.size(); ++i) {
        if (!overwritten_.contains(sent.slots[i])) continue;
        const std::byte* update = sent.numbers.data() + (i * width);
        lost.slots.push_back(sent.slots[i]);
        lost.numbers.insert(lost.numbers.end(), update, update + width);
      }
      cells_.apply(lost.slots, lost.numbers.data());
    }
    overwritten_.clear();
  }
  std::vector<Slot> slots;
  for (const Slot slot : overwritten) {
    if (has_unsent_.contains(slot)) slots.push_back(slot);
  }
  const Updates unsent = unsent_of(std::move(slots));
  cells_.apply(unsent.slots, unsent.numbers.data());
}

bool Cache::reflects(Clock clock) const {
  bool all = clock == final_clock ? own_.has_synchronized() : own_.slowest() >= clock;
  for_each_peer(cluster_, [&](int master) { all = all && links_[master].reflected >= clock; });
  return all;
}

void Cache::restart_clocks() {
  for (Link& link : links_) link.reflected = 0;
}

}  // namespace gasket::tables
