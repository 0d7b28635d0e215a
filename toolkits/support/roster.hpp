#pragma once

#include <gasket/base/random.hpp>
#include <gasket/engine/route.hpp>
#include <gasket/graph/adjacency.hpp>
#include <gasket/partition/graph.hpp>

#include <tsl/robin_map.h>

#include <vector>

namespace gasket {

/// Local numbers for nodes that the workers own, as they own masters: first this worker's, then the
/// others' that it has heard of. Unlike a Layout it can grow, which suits algorithms that make
/// graphs of their own. A node's *global* number counts through the workers' own nodes in turn.
///
/// The constructors, and the members that involve owners, are collective.
class Roster {
 public:
  Roster(Cluster& cluster, Index own_count);
  /// With the numbers of the graph's layout.
  explicit Roster(const Graph& graph);

  Cluster& cluster() const { return *cluster_; }
  Index own_count() const { return own_count_; }
  Index size() const { return own_count_ + static_cast<Index>(foreign_.size()); }
  Index global_count() const { return starts_.back(); }

  Index global(Index local) const {
    return local < own_count_ ? first_ + local : foreign_[local - own_count_];
  }
  /// no_index for a node that this worker has not heard of.
  Index find(Index global) const {
    return global - first_ < own_count_ ? global - first_ : find_foreign(global);
  }
  /// The same, but a new node gets the next number.
  Index enrol(Index global);

  /// Matching lists for `exchange`, by peer.
  struct Links {
    std::vector<Array<Index>> own;
    std::vector<Array<Index>> foreign;
  };
  /// Introduces the others' nodes from `first` to `last` to their owners.
  Links link(Index first, Index last) const;

  /// Extends the values of the own nodes with those of the others' nodes.
  template <class T>
  void fetch_from_owners(Array<T>& values) const {
    const Links links = link(own_count_, size());
    values.resize(size());
    exchange<T>(
        *cluster_, links.own, links.foreign, [&](Index node) { return values[node]; },
        [&](Index node, const T& value) { values[node] = value; });
  }

  /// The reverse: merges the values of the others' nodes into their owners'.
  template <class T, class Merge = std::plus<>>
  void merge_at_owners(Array<T>& values, const Merge& merge = {}) const {
    merge_in_place(std::span(values), merge);
    values.resize(own_count_);
  }
  template <class T, class Merge = std::plus<>>
  void merge_in_place(std::span<T> values, const Merge& merge = {}) const {
    const Links links = link(own_count_, size());
    exchange<T>(
        *cluster_, links.foreign, links.own, [&](Index node) { return values[node]; },
        [&](Index node, const T& value) { values[node] = merge(values[node], value); });
  }

  /// From a row for every node, makes whole rows for the own ones.
  Adjacency join_rows_at_owners(Adjacency rows);

  /// The owners' rows for the others' nodes from `first` to `last`, without weights or unknown
  /// neighbours.
  Adjacency fetch_rows(const Adjacency& own_rows, Index first, Index last) const;

 private:
  struct Scramble {
    std::size_t operator()(Index global) const { return mix(global); }
  };

  int owner(Index global) const;
  Index find_foreign(Index global) const;
  std::vector<Adjacency> swap_rows(const Adjacency& rows,
                                   std::span<const Array<Index>> picked) const;

  Cluster* cluster_;
  Index own_count_;
  std::vector<Index> starts_;  // each worker's first global number, then their count
  Index first_;
  Array<Index> foreign_;
  tsl::robin_map<Index, Index, Scramble> locals_;
};

}  // namespace gasket
