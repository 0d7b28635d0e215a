#pragma once

#include <gasket/partition/cut.hpp>
#include <gasket/partition/homes.hpp>

#include <span>
#include <vector>

namespace gasket {

/// A part for each of a worker's OwnedEdges.
using EdgeParts = Array<Rank>;

/// A graph in the form in which it is cut. Each edge belongs to its end of lower degree, the
/// *owner*, as hubs get replicated whatever one does (Xie et al., 2014). It lies at the owner's
/// home, in a row that is sorted by the other end, the *head*. Repeats are merged as in a shard,
/// and the edges between two vertices are next to each other. Both ends are local numbers of
/// `replicas`.
class OwnedEdges {
 public:
  /// The rows of a range of owners: work enough for a task.
  struct Chunk {
    Index first;
    Index end;
    Array<Index> heads;  ///< until they are joined
    // For each listing, of which a weighted edge can have several:
    std::vector<bool> from_head;  ///< the head is the source; empty if that cannot matter
    std::vector<bool> repeats;    ///< it merges with the one before
    Array<double> weights;
  };

  /// With `by_larger_side`, that side of a bipartite graph owns all edges. Collective.
  OwnedEdges(Cluster& cluster, std::vector<EdgeBlock> blocks, const GraphShape& shape,
             bool by_larger_side);

  Cluster& cluster() const { return homes().cluster(); }
  const Homes& homes() const { return replicas.homes(); }
  Index slot_of(Index local) const { return homes().slot_of(replicas.indices()[local]); }
  std::span<const Index> row(Index owner) const {
    return {heads.data() + begin[owner], heads.data() + begin[owner + 1]};
  }

  /// Where the edges that must share a part with `edge`, the first of them, end.
  EdgeIndex bundle_end(Index owner, EdgeIndex edge) const {
    EdgeIndex end = whole_owners ? begin[owner + 1] : edge + 1;
    while (end < begin[owner + 1] && heads[end] == heads[edge]) ++end;
    return end;
  }

  std::size_t chunk_count() const { return chunks_.size(); }
  template <class Visit>
  void for_each_owner(std::size_t chunk, const Visit& visit) const {
    for (Index owner = chunks_[chunk].first; owner < chunks_[chunk].end; ++owner) visit(owner);
  }

  /// A chunk's edges as the input listed them, with indices for ends.
  PlacedBlock list(std::size_t chunk, const EdgeParts& parts) const;

  bool whole_owners;  ///< all of an owner's edges must share a part
  Replicas replicas;
  Array<EdgeIndex> begin;  ///< of each row, and one past the last
  Array<Index> heads;
  Array<Index> degrees;     ///< by local number, over all workers, without self-loops
  std::uint64_t total = 0;  ///< edges on all workers
  Index vertices_with_edges = 0;
  /// Whether there is time to try every start, and to look at all of the graph more often.
  bool leisurely = false;

 private:
  void sort(std::vector<EdgeBlock> blocks, std::span<const Index> heights, EdgeTraits traits);
  void count_degrees();

  std::vector<Chunk> chunks_;
};

/// Whether most edges join close ids, as on roads, meshes and the web. Collective.
bool has_locality(const OwnedEdges& edges);

}  // namespace gasket
