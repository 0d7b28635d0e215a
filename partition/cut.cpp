// Chooses among the cuts, and puts the default one together. docs/cut.md describes its steps.

#include <gasket/partition/cut.hpp>

#include <gasket/base/error.hpp>
#include <gasket/partition/cuts/cuts.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gasket {
namespace {

/// On a large graph, refining does not repay its time below this replication factor, nor after
/// expansion.
constexpr double nearly_whole = 1.01;

/// METIS gives the better start below about this replication factor, and expansion above.
double clustered(int part_count) { return 1 + (0.05 * std::log2(part_count)); }

struct Attempt {
  EdgeParts parts;
  double replication;
};

Attempt balanced(const OwnedEdges& edges, EdgeParts parts, int part_count) {
  rebalance(edges, parts, part_count);
  const auto replicas = static_cast<double>(count_replicas(edges, parts, part_count));
  return {std::move(parts), replicas / edges.vertices_with_edges};
}

Attempt attempt(const OwnedEdges& edges, const CutOptions& options, bool with_metis) {
  EdgeParts parts = (with_metis ? cut_with_metis : cut_by_expansion)(edges, options);
  if (!is_small(edges)) {
    Attempt start = balanced(edges, std::move(parts), options.parts);
    if (!with_metis || start.replication < nearly_whole) return start;
    parts = std::move(start.parts);
  }
  // With few parts, the first passes find nearly all that there is.
  refine(edges, parts, options, is_small(edges) ? std::min(options.parts, 6) : 2);
  return balanced(edges, std::move(parts), options.parts);
}

/// Takes the likelier start first, and the other too unless the result bears that guess out.
EdgeParts best_cut(const OwnedEdges& edges, const CutOptions& options) {
  const bool metis_first = is_small(edges) || edges.whole_owners || has_locality(edges);
  Attempt first = attempt(edges, options, metis_first);
  if (edges.whole_owners || (first.replication < clustered(options.parts)) == metis_first)
    return std::move(first.parts);
  Attempt second = attempt(edges, options, !metis_first);
  return std::move(second.replication < first.replication ? second.parts : first.parts);
}

void check(const GraphShape& shape, const CutOptions& options) {
  if (options.parts < 1 || options.parts > most_parts) {
    throw InputError(fmt::format("a cut has 1 to {} parts, not {}", most_parts, options.parts));
  }
  if (options.partitioner == Partitioner::bipartite &&
      shape.first_side_count == shape.vertex_count) {
    throw InputError("--partitioner bipartite needs a graph with two sides; see --bipartite");
  }
}

/// `cutters` place the edges: all of `cluster`, or its first worker alone.
HeldParts place_and_deal(Cluster& cluster, Cluster& cutters, std::vector<EdgeBlock> blocks,
                         const GraphShape& shape, const CutOptions& options) {
  const OwnedEdges edges(cutters, std::move(blocks), shape,
                         options.partitioner == Partitioner::bipartite);
  const auto place = options.partitioner == Partitioner::hdrf ? cut_by_hdrf : best_cut;
  const EdgeParts parts = edges.total > 0 && options.parts > 1 ? place(edges, options)
                                                               : EdgeParts(edges.heads.size(), 0);
  return deal_edges(cluster, options.parts, edges.chunk_count(),
                    [&](std::size_t chunk) { return edges.list(chunk, parts); });
}

}  // namespace

HeldParts cut(Cluster& cluster, std::vector<EdgeBlock> blocks, const GraphShape& shape,
              const CutOptions& options) {
  check(shape, options);
  if (options.partitioner == Partitioner::hash) {
    return cut_by_hash(cluster, std::move(blocks), options);
  }
  if (options.partitioner == Partitioner::grid) {
    return cut_by_grid(cluster, std::move(blocks), options);
  }
  if (all_reduce(cluster, count_edges(blocks)) > options.most_edges_alone) {
    return place_and_deal(cluster, cluster, std::move(blocks), shape, options);
  }
  HeldParts all = deal_each_edge(cluster, 1, std::move(blocks), [](Edge) { return Rank{0}; });
  if (all.empty()) return deal_edges(cluster, options.parts, 0, {});
  Cluster alone;
  return place_and_deal(cluster, alone, std::move(all[0]), shape, options);
}

}  // namespace gasket
