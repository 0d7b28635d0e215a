// METIS splits vertices, and a vertex cut splits edges, so edges follow their owners. All workers
// shrink the graph level by level until it fits a fixed budget, and METIS splits that on the first.

#include <gasket/partition/cuts/cuts.hpp>

#include <gasket/partition/metis/level.hpp>
#include <gasket/partition/metis/split.hpp>

#include <algorithm>
#include <numeric>

namespace gasket {
namespace {

constexpr std::uint64_t clusters_per_part = 64;
constexpr std::uint64_t link_budget = 1 << 20;

std::uint64_t node_budget(int parts) {
  return std::max<std::uint64_t>(1 << 16, 4 * clusters_per_part * parts);
}

std::uint64_t count_nodes(const Level& level) {
  std::uint64_t count = 0;
  for (Index slot = 0; slot < level.homes.size(); ++slot) count += level.has_node(slot) ? 1 : 0;
  return all_reduce(level.homes.cluster(), count);
}

/// Labels the connected pieces of each run of indices, up to a load. Where close ids are
/// neighbours, this does the work of several levels in one look at the edges.
Array<Index> label_runs(const OwnedEdges& edges, const Array<std::uint64_t>& loads,
                        std::uint64_t most_load) {
  const Homes& homes = edges.homes();
  const IndexSet& here = edges.replicas.set();
  Array<Index> labels(homes.size());
  parallel_each(slice_count(homes.size(), Homes::run), [&](std::size_t run) {
    const auto first_slot = static_cast<Index>(run * Homes::run);
    const Index first = homes.vertex_at(first_slot);
    const Index size = std::min(Homes::run, homes.size() - first_slot);
    std::array<Index, Homes::run> parents;
    std::array<std::uint64_t, Homes::run> piece_loads;
    std::iota(parents.begin(), parents.end(), 0);
    std::copy_n(&loads[first_slot], size, piece_loads.begin());
    const auto root = [&](Index i) {
      while (parents[i] != i) i = parents[i] = parents[parents[i]];
      return i;
    };
    for (Index i = 0; i < size && most_load > 0; ++i) {
      if (!here.contains(first + i)) continue;
      for (const Index head : edges.row(here.number_of(first + i))) {
        const Index j = edges.replicas.indices()[head] - first;
        if (j >= size) continue;
        const Index a = root(i);
        const Index b = root(j);
        if (a == b || piece_loads[a] + piece_loads[b] > most_load) continue;
        parents[b] = a;
        piece_loads[a] += piece_loads[b];
      }
    }
    for (Index i = 0; i < size; ++i) labels[first_slot + i] = first + root(i);
  });
  return labels;
}

struct Share {
  Array<Index> nodes;
  std::vector<std::uint64_t> loads;
  std::vector<ClusterGraph::Link> links;

  void serialize(auto& archive) { archive(nodes, loads, links); }
};

/// This worker's nodes, each with as many of its strongest ties as the budget allows.
Share share_of(Level& level) {
  const std::uint64_t ties = all_reduce(level.homes.cluster(), level.ties.size());
  const double kept_share = static_cast<double>(link_budget) / static_cast<double>(ties + 1);
  Share share;
  for (Index slot = 0; slot < level.homes.size(); ++slot) {
    if (!level.has_node(slot)) continue;
    share.nodes.push_back(level.homes.vertex_at(slot));
    share.loads.push_back(level.loads[slot]);
    const std::span<Tie> row(level.ties.data() + level.begin[slot], level.ties_of(slot).size());
    const auto kept = std::min(
        row.size(), static_cast<std::size_t>(static_cast<double>(row.size()) * kept_share) + 1);
    std::ranges::nth_element(row, row.begin() + static_cast<std::ptrdiff_t>(kept), std::greater(),
                             &Tie::strength);
    for (const auto [to, strength] : row.first(kept)) {
      share.links.push_back({share.nodes.back(), to, static_cast<std::uint64_t>(strength)});
    }
  }
  return share;
}

/// A part for each slot.
Array<Rank> split_level(Level& level, const CutOptions& options) {
  Cluster& cluster = level.homes.cluster();
  const std::vector<Share> shares = gather(cluster, share_of(level));
  Array<Index> nodes;
  ClusterGraph graph;
  for (const Share& share : shares) {
    nodes.insert(nodes.end(), share.nodes.begin(), share.nodes.end());
    graph.loads.insert(graph.loads.end(), share.loads.begin(), share.loads.end());
  }
  std::vector<Rank> parts;
  if (cluster.rank() == 0) {
    const IndexSet set(level.homes.vertex_count(), nodes);
    Array<Index> places(nodes.size());
    for (Index i = 0; i < nodes.size(); ++i) places[set.number_of(nodes[i])] = i;
    for (const Share& share : shares) {
      for (const auto [from, to, weight] : share.links) {
        // A sampled tie may lead to a node that has none of its own.
        if (set.contains(to))
          graph.links.push_back({places[set.number_of(from)], places[set.number_of(to)], weight});
      }
    }
    parts = split(std::move(graph), options.parts, options.seed);
  }
  Array<Rank> by_slot(level.homes.size(), 0);
  const auto [all_nodes, their_parts] =
      broadcast(cluster, std::pair(std::move(nodes), std::move(parts)));
  for (std::size_t i = 0; i < all_nodes.size(); ++i) {
    if (level.homes.is_here(all_nodes[i]))
      by_slot[level.homes.slot_of(all_nodes[i])] = their_parts[i];
  }
  return by_slot;
}

}  // namespace

EdgeParts cut_with_metis(const OwnedEdges& edges, const CutOptions& options) {
  const std::uint64_t most_load = edges.total / (clusters_per_part * options.parts);
  const std::uint64_t budget = node_budget(options.parts);
  struct Step {
    Array<Index> node_of;  // by slot of the level before
    Homes homes;           // of those nodes
  };
  Array<std::uint64_t> loads(edges.homes().size(), 0);
  parallel_each(edges.replicas.size(), [&](Index owner) {
    if (!edges.row(owner).empty()) loads[edges.slot_of(owner)] = edges.row(owner).size();
  });
  const bool by_runs = !edges.leisurely && has_locality(edges);
  Array<Index> first_labels = label_runs(edges, loads, by_runs ? most_load : 0);
  Level level = first_level(edges, std::exchange(loads, {}), first_labels, options.seed);
  std::vector<Step> steps;
  steps.push_back({std::move(first_labels), level.homes});
  std::uint64_t nodes = count_nodes(level);
  bool stalled = false;
  do {
    Array<Index> labels = stalled ? pack_nodes(level, std::max<std::uint64_t>(most_load, 1))
                                  : find_clusters(level, most_load, steps.size() > 1, options.seed);
    level = contract(std::move(level), labels);
    steps.push_back({std::move(labels), level.homes});
    const std::uint64_t before = std::exchange(nodes, count_nodes(level));
    stalled = steps.size() > 2 && nodes > before / 4 * 3;
  } while (nodes > budget);

  Array<Rank> by_slot = split_level(level, options);
  for (; !steps.empty(); steps.pop_back())
    by_slot = steps.back().homes.look_up(steps.back().node_of, by_slot);
  EdgeParts parts(edges.heads.size());
  parallel_each(edges.replicas.size(), [&](Index owner) {
    if (edges.row(owner).empty()) return;
    std::fill_n(&parts[edges.begin[owner]], edges.row(owner).size(), by_slot[edges.slot_of(owner)]);
  });
  return parts;
}

}  // namespace gasket
