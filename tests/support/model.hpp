#pragma once

#include <gasket/graph/shard.hpp>

#include <compare>
#include <cstdint>
#include <vector>

// A graph kept in the plainest way, to check the real one against.

namespace gasket::test {

/// A line of the input.
struct Listing {
  std::uint64_t source;
  std::uint64_t target;
  double weight = 1;
};

/// Between indices. Its weight is given for each way of merging repeats.
struct ModelEdge {
  Index source;
  Index target;
  double sum = 1;
  double least = 1;
  double last = 1;

  auto operator<=>(const ModelEdge&) const = default;
};

/// An edge as one of its ends sees it.
struct Arc {
  Index vertex;
  Index neighbour;
  bool outgoing;
  const ModelEdge* edge;
};

struct Model {
  explicit Model(std::vector<Listing> lines, EdgeTraits kind = {},
                 std::vector<std::uint64_t> more_vertices = {});

  Index size() const { return static_cast<Index>(ids.size()); }
  Index index_of(std::uint64_t id) const;
  /// What a gather or a scatter over `directions` meets.
  std::vector<Arc> arcs(Edges directions) const;
  /// Infinite where `source` does not reach. Unless `weighted`, each edge is one hop.
  std::vector<double> distances(Index source, bool weighted) const;
  /// The least index that has a path to each vertex, along edges in `directions`.
  std::vector<Index> least_reaching(Edges directions) const;

  EdgeTraits traits;
  std::vector<Listing> listings;
  std::vector<std::uint64_t> ids;  ///< sorted
  std::vector<ModelEdge> edges;    ///< sorted
};

/// With hubs, loops, repeats both ways round, isolated vertices and ids all over 64 bits. Weights
/// are quarters from 0 to 2, whose sums are exact.
Model random_model(std::uint64_t seed, Index vertices, std::size_t listings,
                   EdgeTraits traits = {});

/// 0 -> 1 -> ... -> `vertices` - 1
Model path_model(Index vertices);

/// The edges of a shard, sorted, with `indices` naming its vertices.
std::vector<ModelEdge> edges_of(const Shard& shard, std::span<const Index> indices);

/// The model's edges in a shard whose vertex i is the model's `indices[i]`.
Shard shard_of(const Model& model, std::span<const Index> indices);

/// The numbers below `count`, in a random order.
std::vector<Index> shuffled(Index count, std::uint64_t seed);

}  // namespace gasket::test
