// In each round half of the workers give edges and the others take them, so a replica that a move
// counts on cannot vanish in the same round.

#include <gasket/partition/metis/refine.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/radix_sort.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/tiles.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace gasket {
namespace {

constexpr int few_edge_bits = 5;
constexpr Index few_edges = (1 << few_edge_bits) - 1;
constexpr std::size_t least_budget = 1 << 17;
constexpr double most_imbalance = 1.03;

struct Taker {
  Rank rank;
  std::size_t room;  ///< for edges from this giver
};

/// An edge of a vertex that may leave.
struct Incidence {
  Index vertex;
  Index neighbour;
  Index block;
  EdgeIndex position;
};

constexpr Edge given_away = {no_index, no_index};

void close_gaps(EdgeBlock& block) {
  std::size_t count = std::ranges::find(block.edges, given_away) - block.edges.begin();
  for (std::size_t i = count; i < block.edges.size(); ++i) {
    if (block.edges[i] == given_away) continue;
    if (!block.weights.empty()) block.weights[count] = block.weights[i];
    block.edges[count++] = block.edges[i];
  }
  block.edges.resize(count);
  block.weights.resize(std::min(count, block.weights.size()));
}

class Giver {
 public:
  Giver(std::span<EdgeBlock> blocks, std::vector<Taker> takers, const Presence& presence)
      : blocks_(blocks), takers_(std::move(takers)), presence_(&presence) {}

  /// Moves the edges that should leave to their workers' `gifts`.
  void give(std::span<const Index> degrees, std::span<EdgeBlock> gifts) {
    Array<Incidence> found = edges_of_small_replicas(degrees);
    Array<Incidence> spare(found.size());
    const int vertex_bits = static_cast<int>(std::bit_width(degrees.size()));
    // The smallest first, as they free a replica for the least room.
    std::span<const Incidence> rest = radix_sort<Incidence>(
        found, spare, few_edge_bits + vertex_bits, [&](const Incidence& edge) {
          return std::uint64_t{degrees[edge.vertex]} << vertex_bits | edge.vertex;
        });
    while (!rest.empty()) {
      const Index count = degrees[rest[0].vertex];
      give_all_or_none(rest.first(count), gifts);
      rest = rest.subspan(count);
    }
    parallel_tasks(blocks_.size(), [&](std::size_t block) { close_gaps(blocks_[block]); });
  }

 private:
  Edge& edge_at(const Incidence& edge) const { return blocks_[edge.block].edges[edge.position]; }

  /// The smallest replicas only, up to a budget of edges: on a uniform graph, all are small.
  std::vector<bool> candidates(std::span<const Index> degrees) const {
    std::vector<bool> may_leave(degrees.size());
    std::array<std::size_t, few_edges + 1> edges_by_degree{};
    for (Index vertex = 0; vertex < degrees.size(); ++vertex) {
      const Index degree = degrees[vertex];
      may_leave[vertex] =
          degree > 0 && degree <= few_edges && taker_for(vertex, vertex, degree) != nullptr;
      if (may_leave[vertex]) edges_by_degree[degree] += degree;
    }
    const std::size_t budget = std::max(least_budget, count_edges(blocks_) / 16);
    std::inclusive_scan(edges_by_degree.begin(), edges_by_degree.end(), edges_by_degree.begin());
    for (Index vertex = 0; vertex < degrees.size(); ++vertex) {
      if (may_leave[vertex] && edges_by_degree[degrees[vertex] - 1] > budget)
        may_leave[vertex] = false;
    }
    return may_leave;
  }

  Array<Incidence> edges_of_small_replicas(std::span<const Index> degrees) const {
    const std::vector<bool> may_leave = candidates(degrees);
    std::vector<std::vector<Incidence>> by_block(blocks_.size());
    parallel_tasks(blocks_.size(), [&](Index block) {
      EdgeIndex position = 0;
      for (const auto [source, target] : blocks_[block].edges) {
        if (may_leave[source]) by_block[block].push_back({source, target, block, position});
        if (may_leave[target]) by_block[block].push_back({target, source, block, position});
        ++position;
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
  void give_all_or_none(std::span<const Incidence> edges, std::span<EdgeBlock> gifts) {
    std::array<const Taker*, few_edges> chosen{};
    // Trading this replica for one of a neighbour gains nothing yet, but opens up later moves.
    Index traded_for = no_index;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      if (edge_at(edges[i]) == given_away) continue;
      const Index vertex = edges[i].vertex;
      const Index neighbour = edges[i].neighbour;
      chosen[i] = taker_for(vertex, neighbour, edges.size());
      if (chosen[i] != nullptr) continue;
      if (traded_for != no_index && traded_for != neighbour) return;
      traded_for = neighbour;
      chosen[i] = taker_for(vertex, vertex, edges.size());
      if (chosen[i] == nullptr) return;
    }
    for (std::size_t i = 0; i < edges.size(); ++i) {
      if (edge_at(edges[i]) == given_away) continue;
      EdgeBlock& gift = gifts[chosen[i]->rank];
      gift.edges.push_back(std::exchange(edge_at(edges[i]), given_away));
      const Array<double>& weights = blocks_[edges[i].block].weights;
      if (!weights.empty()) gift.weights.push_back(weights[edges[i].position]);
      --takers_[chosen[i] - takers_.data()].room;
    }
  }

  std::span<EdgeBlock> blocks_;
  std::vector<Taker> takers_;
  const Presence* presence_;
};

void add_to_degrees(std::span<const EdgeBlock> blocks, int change, std::span<Index> degrees) {
  for (const EdgeBlock& block : blocks) {
    for (const Edge edge : block.edges) {
      degrees[edge.source] += change;
      degrees[edge.target] += change;
    }
  }
}

/// Each pair of rounds splits the workers by one bit of their ranks, so any two meet in time.
bool gives(int rank, int round, int rank_bits) {
  return (rank >> (round / 2 % rank_bits) & 1) == round % 2;
}

std::vector<Taker> takers_in(int round, int rank_bits, std::span<const std::size_t> loads) {
  const auto total = static_cast<double>(std::reduce(loads.begin(), loads.end()));
  const auto limit = static_cast<std::size_t>(most_imbalance * total) / loads.size();
  std::vector<Taker> takers;
  for (int rank = 0; rank < std::ssize(loads); ++rank) {
    if (!gives(rank, round, rank_bits)) {
      takers.push_back({static_cast<Rank>(rank), limit - std::min(limit, loads[rank])});
    }
  }
  for (Taker& taker : takers) taker.room /= loads.size() - takers.size();
  std::ranges::sort(takers, std::greater(),
                    [](Taker taker) { return std::pair(taker.room, taker.rank); });
  return takers;
}

}  // namespace

void refine(Cluster& cluster, std::vector<EdgeBlock>& blocks, Index vertex_count) {
  const int rank_bits = static_cast<int>(std::bit_width(cluster.size() - 1U));
  const int rounds = 4 * rank_bits + 2;
  Array<Index> degrees = count_ends(blocks, vertex_count);
  for (int round = 0; round < rounds; ++round) {
    const Presence presence(cluster, degrees);
    const std::vector<std::size_t> loads = all_gather(cluster, count_edges(blocks));
    std::vector<EdgeBlock> gifts(cluster.size());
    if (gives(cluster.rank(), round, rank_bits)) {
      Giver(blocks, takers_in(round, rank_bits, loads), presence).give(degrees, gifts);
    }
    add_to_degrees(gifts, -1, degrees);
    gifts = all_to_all(cluster, std::move(gifts));
    add_to_degrees(gifts, 1, degrees);
    for (EdgeBlock& gift : gifts) {
      if (!gift.edges.empty()) blocks.push_back(std::move(gift));
    }
  }
}

}  // namespace gasket
