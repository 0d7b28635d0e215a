// In each round half of the workers give edges and the others take them, so a replica that a move
// counts on cannot vanish in the same round.

#include <gasket/partition/metis/refine.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/radix_sort.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

namespace gasket {
namespace {

constexpr int few_edge_bits = 5;
constexpr Index few_edges = (1 << few_edge_bits) - 1;
constexpr double most_imbalance = 1.03;

struct Taker {
  Rank rank;
  std::size_t room;  ///< for edges from this giver
};

/// An edge of a vertex that may leave.
struct Incidence {
  Index vertex;
  Index neighbour;
  Rank* destination;
};

class Giver {
 public:
  Giver(Rank rank, std::vector<Taker> takers, const Presence& presence)
      : rank_(rank), takers_(std::move(takers)), presence_(&presence) {}

  /// Changes the destinations of the edges that should leave.
  void plan(std::span<const EdgeBlock> blocks, std::span<const Index> degrees,
            std::span<Array<Rank>> destinations) {
    Array<Incidence> found = edges_of_small_replicas(blocks, degrees, destinations);
    Array<Incidence> spare(found.size());
    const int vertex_bits = static_cast<int>(std::bit_width(degrees.size()));
    // The smallest first, as they free a replica for the least room.
    std::span<const Incidence> rest = radix_sort<Incidence>(
        found, spare, few_edge_bits + vertex_bits, [&](const Incidence& edge) {
          return std::uint64_t{degrees[edge.vertex]} << vertex_bits | edge.vertex;
        });
    while (!rest.empty()) {
      const Index count = degrees[rest[0].vertex];
      give_all_or_none(rest.first(count));
      rest = rest.subspan(count);
    }
  }

 private:
  Array<Incidence> edges_of_small_replicas(std::span<const EdgeBlock> blocks,
                                           std::span<const Index> degrees,
                                           std::span<Array<Rank>> destinations) const {
    std::vector<bool> may_leave(degrees.size());
    for (Index vertex = 0; vertex < degrees.size(); ++vertex) {
      may_leave[vertex] = degrees[vertex] > 0 && degrees[vertex] <= few_edges &&
                          taker_for(vertex, vertex, degrees[vertex]) != nullptr;
    }
    std::vector<std::vector<Incidence>> by_block(blocks.size());
    parallel_tasks(blocks.size(), [&](std::size_t block) {
      Rank* destination = destinations[block].data();
      for (const auto [source, target] : blocks[block].edges) {
        if (may_leave[source]) by_block[block].push_back({source, target, destination});
        if (may_leave[target]) by_block[block].push_back({target, source, destination});
        ++destination;
      }
    });
    Array<Incidence> all;
    for (const auto& edges : by_block) all.insert(all.end(), edges.begin(), edges.end());
    return all;
  }

  const Taker* taker_for(Index vertex, Index neighbour, std::size_t room) const {
    const auto found = std::ranges::find_if(takers_, [&](const Taker& taker) {
      return taker.room >= room && presence_->on(taker.rank, vertex) &&
             presence_->on(taker.rank, neighbour);
    });
    return found == takers_.end() ? nullptr : &*found;
  }

  // Takers are chosen before any room is used up, so that repeats of an edge stay together.
  void give_all_or_none(std::span<const Incidence> edges) {
    chosen_.clear();
    for (const Incidence& edge : edges) {
      if (*edge.destination != rank_) continue;
      const Taker* taker = taker_for(edge.vertex, edge.neighbour, edges.size());
      if (taker == nullptr) return;
      chosen_.emplace_back(edge.destination, taker - takers_.data());
    }
    for (const auto& [destination, taker] : chosen_) {
      *destination = takers_[taker].rank;
      --takers_[taker].room;
    }
  }

  Rank rank_;
  std::vector<Taker> takers_;
  const Presence* presence_;
  std::vector<std::pair<Rank*, std::size_t>> chosen_;
};

/// Each pair of rounds splits the workers by one bit of their ranks, so any two meet in time.
bool gives(int rank, int round, int rank_bits) {
  return (rank >> (round / 2 % rank_bits) & 1) == round % 2;
}

std::vector<Taker> takers_in(int round, int rank_bits, std::span<const std::size_t> loads) {
  const auto total = static_cast<double>(std::reduce(loads.begin(), loads.end()));
  const auto limit = static_cast<std::size_t>(most_imbalance * total) / loads.size();
  std::vector<Taker> takers;
  for (Rank rank = 0; rank < loads.size(); ++rank) {
    if (!gives(rank, round, rank_bits))
      takers.push_back({rank, limit - std::min(limit, loads[rank])});
  }
  for (Taker& taker : takers) taker.room /= loads.size() - takers.size();
  std::ranges::stable_sort(takers, std::greater(), &Taker::room);
  return takers;
}

}  // namespace

void refine(Cluster& cluster, std::vector<EdgeBlock>& blocks, Index vertex_count) {
  const int rank_bits = static_cast<int>(std::bit_width(cluster.size() - 1U));
  const int rounds = 2 * (rank_bits + 2);
  const auto rank = static_cast<Rank>(cluster.rank());
  for (int round = 0; round < rounds; ++round) {
    const Array<Index> degrees = count_ends(blocks, vertex_count);
    const Presence presence(cluster, degrees);
    std::vector<Array<Rank>> destinations;
    std::size_t load = 0;
    for (const EdgeBlock& block : blocks) {
      destinations.emplace_back(block.edges.size(), rank);
      load += block.edges.size();
    }
    const std::vector<std::size_t> loads = all_gather(cluster, load);
    if (gives(rank, round, rank_bits)) {
      Giver(rank, takers_in(round, rank_bits, loads), presence).plan(blocks, degrees, destinations);
    }
    move_edges(cluster, blocks, [&](std::size_t block, std::span<Rank> ranks) {
      std::ranges::copy(destinations[block], ranks.begin());
    });
  }
}

}  // namespace gasket
