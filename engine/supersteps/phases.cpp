#include <gasket/engine/supersteps/phases.hpp>

#include <gasket/base/radix_sort.hpp>

#include <algorithm>
#include <bit>

namespace gasket::detail {
namespace {

/// For one peer: some vertices as this worker numbers them, and as the peer does.
struct Pairing {
  Array<Index> here;
  Array<Index> there;

  void add(Index local, const Replica& replica) {
    here.push_back(local);
    there.push_back(replica.local);
  }
};

/// For each peer, those of `masters` that pass `test` and have a mirror there with such edges.
template <class Test>
std::vector<Pairing> pair_with_mirrors(const Layout& layout, std::size_t workers,
                                       std::span<const Index> masters, Edges directions,
                                       const Test& test) {
  std::vector<Pairing> pairings(workers);
  for (const Index master : masters) {
    if (!test(master)) continue;
    for (const Replica& mirror : layout.mirrors_of(master)) {
      if (overlap(mirror.held, directions)) pairings[mirror.rank].add(master, mirror);
    }
  }
  return pairings;
}

Array<Index> read_vertices(Reader& reader, const Layout& layout) {
  auto vertices = reader.read<Array<Index>>();
  if (!vertices.empty() && std::ranges::max(vertices) >= layout.local_count()) {
    throw std::runtime_error("a message names no vertex");
  }
  return vertices;
}

void write_scatter_bits(std::span<const Index> masters, std::span<const std::uint8_t> outcome,
                        Writer& writer) {
  std::byte* bits = writer.extend(slice_count(masters.size(), 8));
  for (std::size_t i = 0; i < masters.size(); ++i) {
    bits[i / 8] |= static_cast<std::byte>((outcome[masters[i]] & Kernel::wants_scatter) << i % 8);
  }
}

}  // namespace

Phases::Phases(Run& run)
    : run_(run),
      kernel_(run.kernel),
      layout_(kernel_.layout()),
      strips_(layout_.shard.strips()),
      sums_route_(layout_, run.cluster.size(), kernel_.needs().gather),
      ghost_route_(run.ghost_route),
      first_merged_strip_(strips_.holding(sums_route_.first_master)),
      first_mirror_strip_(strips_.holding(layout_.master_count)),
      scatterers_(layout_.local_count()),
      outgoing_(run.cluster.size()) {
  collect_lanes(1);
}

void Phases::send(Channel channel) {
  for_each_peer(run_.cluster,
                [&](int peer) { run_.cluster.send(peer, channel, outgoing_[peer].take()); });
}

void Phases::run_lanes(std::size_t count, const std::function<void(std::size_t)>& task) {
  kernel_.reserve_lanes(count);
  parallel_tasks(count, [&](std::size_t lane) {
    kernel_.lanes[lane].turn = kernel_.superstep;
    task(lane);
  });
  collect_lanes(count);
}

void Phases::collect_lanes(std::size_t count) {
  kernel_.close_lanes(count);
  for (Lane& lane : std::span(kernel_.lanes).first(count)) {
    woken_.insert(woken_.end(), lane.woken.begin(), lane.woken.end());
    lane.woken.clear();
    run_.empty_lane(lane, far_signals_);
  }
}

// Which thread wakes a vertex varies from run to run. The order of work must not.
void Phases::sort_vertices(Array<Index>& vertices) {
  if (std::ranges::is_sorted(vertices)) return;
  radix_sort(vertices, static_cast<int>(std::bit_width(layout_.local_count())), std::identity());
}

void Phases::write_signals() {
  std::vector<Pairing> pairings(outgoing_.size());
  std::erase_if(woken_, [&](Index vertex) {
    if (layout_.is_master(vertex)) return false;
    kernel_.signalled[vertex] = 0;
    pairings[layout_.master_of(vertex).rank].add(vertex, layout_.master_of(vertex));
    return true;
  });
  for_each_peer(run_.cluster, [&](int peer) {
    outgoing_[peer](pairings[peer].there);
    kernel_.pack_messages(pairings[peer].here, outgoing_[peer]);
  });
}

void Phases::read_signals(Reader& reader) {
  const auto masters = read_vertices(reader, layout_);
  kernel_.merge_messages(masters, reader);
  for (const Index master : masters) {
    if (std::exchange(kernel_.signalled[master], 1) == 0) woken_.push_back(master);
  }
}

bool Phases::exchange_signals() {
  bool any = has_signals();
  if (run_.cluster.size() == 1) return any;
  for_each_peer(run_.cluster, [&](int peer) { outgoing_[peer](any); });
  write_signals();
  send(Channel::to_masters);
  for_each_peer(run_.cluster, [&](int peer) {
    const Message message = run_.cluster.receive(peer, Channel::to_masters);
    Reader reader(message.bytes);
    any = reader.read<bool>() || any;
    read_signals(reader);
  });
  return any;
}

void Phases::choose_active(bool all) {
  for (const Index vertex : woken_) kernel_.signalled[vertex] = 0;
  dense_ = all;
  active_.clear();
  if (!all) active_.swap(woken_);
  woken_.clear();
  sort_vertices(active_);
}

void Phases::gather_mirrors(bool dense) {
  if (!gathers()) return;
  if (!dense) {
    for (const Array<Index>& mirrors : sums_route_.mirrors) gather_sparse(mirrors);
    return;
  }
  kernel_.prepare_dense_gather();
  parallel_tasks(strips_.size() - first_mirror_strip_, [&](std::size_t i) {
    kernel_.gather_strip(first_mirror_strip_ + static_cast<Index>(i));
  });
}

void Phases::write_all_sums() {
  for_each_peer(run_.cluster,
                [&](int peer) { kernel_.pack_sums(sums_route_.mirrors[peer], outgoing_[peer]); });
}

void Phases::read_all_sums(int peer, Reader& reader) {
  kernel_.merge_sums(sums_route_.masters[peer], reader);
}

void Phases::drop_unused_sums() {
  if (dense_) return;
  for (const Array<Index>& masters : sums_route_.masters) kernel_.clear_sums(masters);
}

void Phases::gather_sparse(std::span<const Index> vertices) {
  kernel_.prepare_sparse_gather();
  if (!gathers()) return;
  kernel_.cut_for_gather(vertices, batches_);
  parallel_tasks(batches_.size(), [&](std::size_t i) { kernel_.gather(batches_[i].vertices); });
}

void Phases::write_requests() {
  std::vector<Pairing> pairings =
      pair_with_mirrors(layout_, outgoing_.size(), active_, kernel_.needs().gather,
                        [](Index /*master*/) { return true; });
  requested_.resize(outgoing_.size());
  for_each_peer(run_.cluster, [&](int peer) {
    outgoing_[peer](pairings[peer].there);
    requested_[peer] = std::move(pairings[peer].here);
  });
}

void Phases::answer_request(int peer, Reader& request) {
  const auto mirrors = read_vertices(request, layout_);
  gather_sparse(mirrors);
  kernel_.pack_sums(mirrors, outgoing_[peer]);
}

void Phases::read_answer(int peer, Reader& answer) { kernel_.merge_sums(requested_[peer], answer); }

void Phases::gather_masters() {
  if (!dense_) return gather_sparse(active_);
  kernel_.prepare_dense_gather();
  kernel_.begin_dense();
  run_lanes(first_mirror_strip_, [&](std::size_t lane) {
    const auto strip = static_cast<Index>(lane);
    strip < first_merged_strip_ ? kernel_.gather_and_apply_strip(strip, lane)
                                : kernel_.gather_strip(strip);
  });
}

Report Phases::apply() {
  if (dense_) {
    run_lanes(strips_.size() - first_merged_strip_, [&](std::size_t lane) {
      const Index begin = strips_.begin(first_merged_strip_ + lane);
      const Index end = std::min(strips_.end(first_merged_strip_ + lane), layout_.master_count);
      if (begin < end) kernel_.apply_range(begin, end, lane);
    });
    kernel_.end_dense();
  } else {
    kernel_.cut_for_gather(active_, batches_);
    run_lanes(batches_.size(), [&](std::size_t i) { kernel_.apply(batches_[i].vertices, i); });
    parallel_tasks(batches_.size(), [&](std::size_t i) { kernel_.publish(batches_[i].vertices); });
  }
  outcomes_unread_ = true;
  const std::uint64_t updates = dense_ ? layout_.master_count : active_.size();
  run_.stats.updates += updates;
  run_.options.progress.advance(updates);
  ++kernel_.superstep;
  return run_.report(updates);
}

void Phases::write_changed_ghosts() {
  const std::vector<Pairing> pairings =
      pair_with_mirrors(layout_, outgoing_.size(), active_, kernel_.needs().ghost_directions(),
                        [&](Index master) { return kernel_.outcome[master] != 0; });
  for_each_peer(run_.cluster, [&](int peer) {
    outgoing_[peer](pairings[peer].there);
    kernel_.pack_ghosts(pairings[peer].here, outgoing_[peer]);
    write_scatter_bits(pairings[peer].here, kernel_.outcome, outgoing_[peer]);
  });
}

void Phases::write_ghosts() {
  for_each_peer(run_.cluster, [&](int peer) {
    outgoing_[peer](far_signals_, dense_);
    if (!dense_) return;
    kernel_.pack_ghosts(ghost_route_.masters[peer], outgoing_[peer]);
    write_scatter_bits(ghost_route_.masters[peer], kernel_.outcome, outgoing_[peer]);
  });
  if (!dense_ && outgoing_.size() > 1) write_changed_ghosts();
  deliver_far_signals(std::exchange(far_signals_, {}));
}

void Phases::read_ghosts(int peer, Reader& reader) {
  deliver_far_signals(reader.read<Bytes>());
  if (reader.read<bool>()) return read_ghosts_of(ghost_route_.mirrors[peer], reader);
  read_ghosts_of(read_vertices(reader, layout_), reader);
}

void Phases::read_ghosts_of(std::span<const Index> mirrors, Reader& reader) {
  kernel_.unpack_ghosts(mirrors, reader);
  const std::byte* bits = reader.take(slice_count(mirrors.size(), 8));
  for (std::size_t first = 0; first < mirrors.size(); first += 8) {
    for (auto left = std::to_integer<unsigned>(bits[first / 8]); left != 0; left &= left - 1) {
      scatterers_.add(mirrors[first + std::countr_zero(left)]);
    }
  }
}

void Phases::deliver_far_signals(const Bytes& signals) {
  if (signals.empty()) return;
  Reader reader(signals);
  kernel_.deliver_far_signals(reader, 0);
  collect_lanes(1);
}

void Phases::collect_scatterers() {
  if (!std::exchange(outcomes_unread_, false) || kernel_.needs().scatter == Edges::none) return;
  const auto note = [&](Index master) {
    if ((kernel_.outcome[master] & Kernel::wants_scatter) != 0) scatterers_.add(master);
  };
  for (const Index master : active_) note(master);
  for (Index master = 0; dense_ && master < layout_.master_count; ++master) note(master);
}

void Phases::scatter() {
  collect_scatterers();
  if (scatterers_.vertices.empty()) return;
  sort_vertices(scatterers_.vertices);
  kernel_.prepare_scatter();
  // Both ends of an edge may write it, so its source has its turn first and then its target.
  // Messages that are held back until the lanes close take memory, so those close now and then.
  constexpr std::size_t most_lanes = 1024;
  kernel_.cut_for_scatter(scatterers_.vertices, batches_);
  const std::size_t batches = batches_.size();
  const bool in_turns = kernel_.needs().writes_edges;
  for (const Edges directions :
       {in_turns ? Edges::out : Edges::all, in_turns ? Edges::in : Edges::none}) {
    if (!overlap(directions, kernel_.needs().scatter)) continue;
    for (std::size_t first = 0; first < batches; first += most_lanes) {
      run_lanes(std::min(most_lanes, batches - first), [&](std::size_t lane) {
        kernel_.scatter(batches_[first + lane], directions, lane);
      });
    }
  }
  scatterers_.clear();
}

void Phases::skip_scatter() {
  outcomes_unread_ = false;
  scatterers_.clear();
}

}  // namespace gasket::detail
