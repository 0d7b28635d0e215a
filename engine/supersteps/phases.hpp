#pragma once

#include <gasket/engine/engines.hpp>
#include <gasket/engine/route.hpp>

#include <functional>

namespace gasket::detail {

/// The replicas that have yet to scatter, each once.
class PendingScatters {
 public:
  explicit PendingScatters(Index local_count) : is_pending_(local_count) {}

  void add(Index vertex) {
    if (is_pending_[vertex]) return;
    is_pending_[vertex] = true;
    vertices.push_back(vertex);
  }

  void clear() {
    for (const Index vertex : vertices) is_pending_[vertex] = false;
    vertices.clear();
  }

  Array<Index> vertices;  ///< may be reordered

 private:
  std::vector<bool> is_pending_;
};

/// The phases of a superstep on one worker, and what they write for and read from the other
/// workers. The sync and ssp engines differ only in when they wait for those messages.
///
/// A superstep is *dense* if it updates every master. It then sweeps tiles and sends whole routes.
/// A sparse one walks the rows of its active vertices, and sends only what changed.
class Phases {
 public:
  explicit Phases(Run& run);

  bool gathers() const { return kernel_.needs().gather != Edges::none; }
  bool has_signals() const { return !woken_.empty(); }

  /// The `write_` members append to each peer's next message, which `send` sends.
  Writer& outgoing(int peer) { return outgoing_[peer]; }
  void send(Channel channel);

  /// Hands the signals that mirrors have received to their masters' workers.
  void write_signals();
  void read_signals(Reader& reader);
  /// Does both, and waits for all workers. Returns whether any vertex anywhere is signalled.
  bool exchange_signals();
  /// Fixes the masters that this superstep updates: those signalled, or all.
  void choose_active(bool all);

  /// Gathers on all mirrors, for `write_all_sums`, in a superstep that will be dense or not.
  void gather_mirrors(bool dense);
  void write_all_sums();
  void read_all_sums(int peer, Reader& reader);
  /// Drops what `read_all_sums` left at masters that were not active.
  void drop_unused_sums();

  /// Asks the mirrors of the active masters to gather.
  void write_requests();
  void answer_request(int peer, Reader& request);
  void read_answer(int peer, Reader& answer);

  /// All the work that needs no sums from mirrors.
  void gather_masters();
  /// The rest, once those have been read. Returns this worker's report.
  Report apply();

  /// The new ghosts, who is to scatter, and the signals to ids.
  void write_ghosts();
  void read_ghosts(int peer, Reader& reader);

  void scatter();
  /// For when every vertex will be updated anyway, or none.
  void skip_scatter();
  /// Leaves it to the next `scatter`, which may be several supersteps on.
  void defer_scatter() { collect_scatterers(); }

 private:
  void run_lanes(std::size_t count, const std::function<void(std::size_t)>& task);
  void collect_lanes(std::size_t count);
  void gather_sparse(std::span<const Index> vertices);
  void sort_vertices(Array<Index>& vertices);
  void deliver_far_signals(const Bytes& signals);
  void write_changed_ghosts();
  void collect_scatterers();
  void read_ghosts_of(std::span<const Index> mirrors, Reader& reader);

  Run& run_;
  Kernel& kernel_;
  const Layout& layout_;
  const Strips& strips_;
  Route sums_route_;
  const Route& ghost_route_;
  Index first_merged_strip_;  // strips below need nothing from mirrors, and are applied at once
  Index first_mirror_strip_;

  Array<Index> woken_;  // signalled, masters and mirrors, in no order
  bool dense_ = false;
  Array<Index> active_;                  // in a sparse superstep
  std::vector<Array<Index>> requested_;  // by peer
  PendingScatters scatterers_;
  bool outcomes_unread_ = false;  // those of the last `apply`, which `skip_scatter` never reads
  Bytes far_signals_;
  std::vector<Writer> outgoing_;
  std::vector<Batch> batches_;
};

}  // namespace gasket::detail
