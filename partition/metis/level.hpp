#pragma once

#include <gasket/partition/cuts/owned_edges.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace gasket {

/// How strongly a node is bound to another node, or to a cluster.
struct Tie {
  Index to;
  float strength;
};

/// Sums ties by where they lead.
class TieSums {
 public:
  void add(Tie tie) { ties_.push_back(tie); }
  /// Valid until the next call.
  std::span<Tie> take();

 private:
  std::vector<Tie> ties_;
  std::vector<Tie> summed_;
  std::vector<Index> places_;  // in summed_, by a hash
};

/// A graph on the way to METIS. Its nodes are clusters of the nodes of the level before, or of
/// vertices. Each has its ties at its home. Some indices stand for no node, and have neither ties
/// nor load.
struct Level {
  Homes homes;
  Array<std::uint64_t> loads;  ///< by slot: the edges that a node owns
  Array<std::size_t> begin;    ///< by slot, in `ties`, and one past the last
  Array<Tie> ties;

  std::span<const Tie> ties_of(Index slot) const {
    return {ties.data() + begin[slot], ties.data() + begin[slot + 1]};
  }
  bool has_node(Index slot) const { return loads[slot] > 0 || !ties_of(slot).empty(); }
};

// These are collective.

/// Makes a node of the vertices with one label, and replaces each label by that node's index. A
/// vertex brings ties to a sample of its neighbours only: hubs hold most of the edges, and will be
/// replicated wherever they go. `loads` and `labels` are by slot.
Level first_level(const OwnedEdges& edges, const Array<std::uint64_t>& loads, Array<Index>& labels,
                  std::uint64_t seed);

/// The nodes to which this worker's have ties.
Replicas neighbours_in(const Level& level);

/// A label for each slot, which is the index of a node. The nodes with one label are tightly tied,
/// and own at most `most_load` edges unless there is only one. With `pack`, nodes that found no
/// cluster are put together all the same.
Array<Index> find_clusters(const Level& level, std::uint64_t most_load, bool pack,
                           std::uint64_t seed);

/// The same without regard to ties.
Array<Index> pack_nodes(const Level& level, std::uint64_t most_load);

/// Makes a node of each cluster, and replaces each label by that node's index.
Level contract(Level level, Array<Index>& labels);

}  // namespace gasket
