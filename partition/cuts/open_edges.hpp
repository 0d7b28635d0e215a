#pragma once

#include <gasket/partition/cuts/owned_edges.hpp>

#include <span>
#include <vector>

namespace gasket {

/// A worker's edges that have no part yet, as both of their ends see them, while parts are grown
/// one at a time. A part is a set of *members*, and gets all open edges among them.
class OpenEdges {
 public:
  struct Count {
    Index slot;
    Index edges;
  };

  /// What is open at the end is in `last_part`.
  OpenEdges(const OwnedEdges& edges, Rank last_part);

  /// By home: the slots of some open neighbours of `vertices` that are not members.
  Parcels<Index> outside_neighbours(std::span<const Index> vertices, std::size_t most_each) const;

  /// Makes `vertices` members. Returns by home how many more open edges to members each vertex has.
  Parcels<Count> join(std::span<const Index> vertices);

  /// Gives the edges among the members to `part`, and leaves no members.
  void close(Rank part);

  EdgeParts take_parts() { return std::move(parts_); }

 private:
  /// One task's counts.
  struct Tally {
    Array<Index> edges;            // by local number
    Array<std::uint64_t> touched;  // a bit for each
  };

  void list_owners();
  template <class Visit>
  void for_each_neighbour(Index local, const Visit& visit) const;
  void count_neighbours(std::span<const Index> members, std::size_t stride, Tally& tally,
                        Parcels<Count>& counts) const;
  std::span<const Index> owners_of(Index head) const {
    return {owners_.data() + owners_begin_[head], owners_.data() + owners_end_[head]};
  }

  const OwnedEdges* edges_;
  Rank open_;
  EdgeParts parts_;
  Array<Index> owners_;  // of the open edges, by head
  Array<EdgeIndex> owners_begin_;
  Array<EdgeIndex> owners_end_;
  Array<Index> members_;
  Array<std::uint8_t> is_member_;
  std::vector<Tally> tallies_;
};

}  // namespace gasket
