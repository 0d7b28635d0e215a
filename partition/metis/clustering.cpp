// Size-constrained label propagation (Meyerhenke, Sanders and Schulz, 2014), in order of rising
// degree. Each worker proposes moves for a range of vertices; all workers then make all moves in
// one order, so they keep the same labels and no cluster outgrows its limit.

#include <gasket/partition/metis/clustering.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/per_thread.hpp>
#include <gasket/base/radix_sort.hpp>
#include <gasket/base/random.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/stored_edges.hpp>
#include <gasket/graph/views.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

namespace gasket {
namespace {

constexpr int passes = 3;
constexpr std::uint64_t clusters_per_part = 64;
constexpr std::uint64_t neighbours_sampled = 64;
constexpr std::uint64_t link_budget = 1 << 21;
constexpr std::size_t grain = 512;

/// The neighbours, in the simple undirected graph, of the vertices from `begin` to `end`. A hub has
/// only a sample of them: it will be replicated wherever it goes, and hubs hold most of the edges.
struct Range {
  Index begin;
  Index end;
  Rows neighbours;
};

Range collect_range(Cluster& cluster, std::span<const EdgeBlock> blocks,
                    std::span<const Index> degrees) {
  const auto kept = [&](std::size_t vertex) {
    return std::min<std::uint64_t>(degrees[vertex], neighbours_sampled);
  };
  std::uint64_t total = 1;
  for (std::size_t vertex = 0; vertex < degrees.size(); ++vertex) total += kept(vertex);
  Array<Rank> rank_of(degrees.size());
  Array<Index> degrees_here(degrees.size());
  for (std::uint64_t vertex = 0, before = 0; vertex < degrees.size(); before += kept(vertex++)) {
    rank_of[vertex] = static_cast<Rank>(before * cluster.size() / total);
    degrees_here[vertex] = rank_of[vertex] == cluster.rank() ? kept(vertex) : 0;
  }
  std::vector<EdgeBlock> sample(blocks.size());
  PerThread<Array<Edge>> scratch;
  parallel_tasks(blocks.size(), [&](std::size_t i) {
    const std::span<Edge> edges = first_of(scratch.mine(), 2 * blocks[i].edges.size());
    std::size_t count = 0;
    for (const auto [source, target] : blocks[i].edges) {
      if (source == target) continue;
      const std::uint64_t draw = mix(std::uint64_t{source} << 32 | target) >> 32;
      for (const Edge edge : {Edge{source, target}, Edge{target, source}}) {
        edges[count] = edge;
        count += draw * degrees[edge.target] < neighbours_sampled << 32 ? 1 : 0;
      }
    }
    sample[i].edges.assign(edges.begin(), edges.begin() + count);
  });
  move_each_edge(cluster, sample, [&](Edge edge) { return rank_of[edge.target]; });

  const StoredEdges stored = store_edges(std::move(sample), degrees_here, {});
  const auto mine = std::ranges::equal_range(rank_of, cluster.rank());
  return {static_cast<Index>(mine.begin() - rank_of.begin()),
          static_cast<Index>(mine.end() - rank_of.begin()),
          rows_of(stored.strips, stored.tiles, {}, false).view};
}

/// A vertex's label, beside its degree so that one cache miss fetches both.
struct Member {
  Index label;
  Index degree;
};

struct Tie {
  Index label;
  std::uint64_t strength;
};

/// Sums how strongly some vertices are tied to each label.
class TieCounter {
 public:
  /// Cutting an edge between small vertices costs a replica; a hub has its replicas already.
  void add(std::span<const Member> members, Index vertex, std::span<const Index> neighbours) {
    const Index degree = members[vertex].degree;
    for (const Index neighbour : neighbours) {
      const Member other = members[neighbour];
      ties_.push_back({other.label, 1 + (256 / std::max(degree, other.degree))});
    }
  }

  /// One tie for each label, valid until the next `add`.
  std::span<Tie> take() {
    // A table of this call's own size, as clearing one that a hub has grown would take longer.
    slots_.assign(std::bit_ceil(4 * ties_.size()), no_index);
    const std::size_t mask = slots_.size() - 1;
    summed_.clear();
    for (const Tie tie : ties_) {
      std::size_t slot = mix(tie.label) & mask;
      while (slots_[slot] != no_index && summed_[slots_[slot]].label != tie.label)
        slot = (slot + 1) & mask;
      if (slots_[slot] == no_index) {
        slots_[slot] = static_cast<Index>(summed_.size());
        summed_.push_back({tie.label, 0});
      }
      summed_[slots_[slot]].strength += tie.strength;
    }
    ties_.clear();
    return summed_;
  }

 private:
  std::vector<Tie> ties_;
  std::vector<Tie> summed_;
  std::vector<Index> slots_;  // positions in summed_, by a hash of the label
};

template <class T>
std::vector<T> joined(const std::vector<std::vector<T>>& lists) {
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

class Clusterer {
 public:
  Clusterer(Cluster& cluster, Range range, std::span<const Index> degrees,
            std::span<const Index> owned, std::uint64_t seed)
      : cluster_(&cluster), range_(std::move(range)), owned_(owned), seed_(mix(seed)) {
    for (Index vertex = 0; vertex < degrees.size(); ++vertex) {
      members_.push_back({vertex, degrees[vertex]});
      sizes_.push_back(size_of(vertex));
    }
    size_limit_ = std::reduce(sizes_.begin(), sizes_.end()) / (clusters_per_part * cluster.size());
  }

  void propagate() {
    const std::vector<std::vector<Index>> turns = plan_turns();
    for (int pass = 0; pass < passes; ++pass) {
      for (const std::vector<Index>& vertices : turns) {
        for (const std::vector<Move>& moves : all_gather(*cluster_, propose(vertices))) {
          for (const Move move : moves) make(move);
        }
      }
    }
  }

  Clustering finish() {
    Clustering result{.cluster_of = Array<Index>(members_.size())};
    std::vector<std::uint64_t>& loads = result.graph.loads;
    Array<Index> number_of_label(members_.size(), no_index);
    for (Index vertex = 0; vertex < members_.size(); ++vertex) {
      Index& number = number_of_label[members_[vertex].label];
      if (number == no_index) {
        number = static_cast<Index>(loads.size());
        loads.push_back(0);
      }
      loads[number] += owned_[vertex];
      result.cluster_of[vertex] = members_[vertex].label = number;
    }
    result.graph.links = joined(gather(*cluster_, strongest_links()));
    return result;
  }

 private:
  struct Move {
    Index vertex;
    Index label;
  };

  // One more than it owns, so that only an empty cluster has size zero.
  std::uint64_t size_of(Index vertex) const { return std::uint64_t{owned_[vertex]} + 1; }
  int label_bits() const { return static_cast<int>(std::bit_width(members_.size())); }
  bool can_join(Index vertex, Index label) const {
    return sizes_[label] > 0 && sizes_[label] + size_of(vertex) <= size_limit_;
  }

  /// The vertices that move at once: those of similar degree, in groups that seldom hold
  /// neighbours.
  std::vector<std::vector<Index>> plan_turns() const {
    constexpr std::size_t groups = 4;
    Index highest = 0;
    for (const Member member : members_) highest = std::max(highest, member.degree);
    const auto level = [](Index degree) { return std::bit_width(std::min<Index>(degree, 512)); };
    std::vector<std::vector<Index>> turns(level(highest) * groups);
    for (Index vertex = range_.begin; vertex < range_.end; ++vertex) {
      if (range_.neighbours[vertex].empty()) continue;
      const std::size_t group = mix(seed_ ^ vertex) % groups;
      turns[((level(members_[vertex].degree) - 1) * groups) + group].push_back(vertex);
    }
    return turns;
  }

  std::vector<Move> propose(std::span<const Index> vertices) {
    std::vector<std::vector<Move>> moves(slice_count(vertices.size(), grain));
    parallel_slices(vertices.size(), grain, [&](std::size_t begin, std::size_t end) {
      TieCounter& counter = counters_.mine();
      for (const Index vertex : vertices.subspan(begin, end - begin)) {
        const Index label = best_label(vertex, counter);
        if (label != members_[vertex].label) moves[begin / grain].push_back({vertex, label});
      }
    });
    return joined(moves);
  }

  Index best_label(Index vertex, TieCounter& counter) const {
    counter.add(members_, vertex, range_.neighbours[vertex]);
    const Index own = members_[vertex].label;
    Tie best = {own, 0};
    for (const Tie tie : counter.take()) {
      if (tie.label == own ? tie.strength >= best.strength
                           : tie.strength > best.strength && can_join(vertex, tie.label)) {
        best = tie;
      }
    }
    return best.label;
  }

  void make(Move move) {
    if (!can_join(move.vertex, move.label)) return;
    sizes_[std::exchange(members_[move.vertex].label, move.label)] -= size_of(move.vertex);
    sizes_[move.label] += size_of(move.vertex);
  }

  /// Each cluster keeps its strongest links, as many as its share of the budget allows.
  std::vector<ClusterGraph::Link> strongest_links() {
    Array<Index> unsorted(range_.end - range_.begin);
    std::iota(unsorted.begin(), unsorted.end(), range_.begin);
    Array<Index> spare(unsorted.size());
    const auto label_of = [&](Index vertex) { return members_[vertex].label; };
    const std::span<Index> vertices = radix_sort<Index>(unsorted, spare, label_bits(), label_of);
    const std::uint64_t thinning =
        (range_.neighbours.neighbours.size() * cluster_->size() / link_budget) + 1;

    std::vector<std::vector<ClusterGraph::Link>> links(slice_count(vertices.size(), grain));
    parallel_slices(vertices.size(), grain, [&](std::size_t begin, std::size_t end) {
      TieCounter& counter = counters_.mine();
      for (std::size_t i = begin; i < end;) {
        const Index from = label_of(vertices[i]);
        std::size_t edge_count = 0;
        for (; i < end && label_of(vertices[i]) == from; ++i) {
          counter.add(members_, vertices[i], range_.neighbours[vertices[i]]);
          edge_count += range_.neighbours[vertices[i]].size();
        }
        std::span<Tie> ties = counter.take();
        const std::size_t kept = std::min(ties.size(), (edge_count / thinning) + 2);
        std::ranges::nth_element(ties, ties.begin() + static_cast<std::ptrdiff_t>(kept),
                                 std::greater(), &Tie::strength);
        for (const Tie tie : ties.first(kept)) {
          if (tie.label != from) links[begin / grain].push_back({from, tie.label, tie.strength});
        }
      }
    });
    return joined(links);
  }

  Cluster* cluster_;
  Range range_;
  std::span<const Index> owned_;
  std::uint64_t seed_;
  Array<Member> members_;
  Array<std::uint64_t> sizes_;  // by label
  std::uint64_t size_limit_;
  PerThread<TieCounter> counters_;
};

}  // namespace

Clustering cluster_vertices(Cluster& cluster, std::span<const EdgeBlock> blocks,
                            std::span<const Index> degrees, std::span<const Index> owned,
                            std::uint64_t seed) {
  Clusterer clusterer(cluster, collect_range(cluster, blocks, degrees), degrees, owned, seed);
  clusterer.propagate();
  return clusterer.finish();
}

}  // namespace gasket
