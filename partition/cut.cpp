// METIS splits vertices, and a vertex cut splits edges. So each edge is given to its end of lower
// degree, as in degree-based hashing (Xie et al., 2014): hubs are replicated whatever one does.
// Vertices are clustered, METIS splits the graph of clusters, and edges follow their owners.

#include <gasket/partition/cut.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/random.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/vertex_order.hpp>
#include <gasket/partition/metis/clustering.hpp>
#include <gasket/partition/metis/refine.hpp>
#include <gasket/partition/metis/split.hpp>
#include <gasket/partition/placement.hpp>

#include <algorithm>
#include <atomic>

namespace gasket {
namespace {

void cut_by_hash(Cluster& cluster, std::vector<EdgeBlock>& blocks, std::uint64_t seed) {
  move_each_edge(cluster, blocks, [&](Edge edge) {
    const auto [low, high] = std::minmax(edge.source, edge.target);
    return static_cast<Rank>(mix(mix(seed) ^ (std::uint64_t{low} << 32 | high)) % cluster.size());
  });
}

void merge_repeats(std::vector<EdgeBlock>& blocks, Index vertex_count, EdgeTraits traits) {
  const Array<Index> degrees = count_ends(blocks, vertex_count);
  const StoredEdges stored = store_edges(std::move(blocks), degrees, traits);
  const Array<Index> keys = all_below(vertex_count);
  blocks = std::vector<EdgeBlock>(stored.strips.size());
  parallel_tasks(blocks.size(),
                 [&](std::size_t strip) { blocks[strip] = list_edges(stored, strip, keys); });
}

void cut_with_metis(Cluster& cluster, std::vector<EdgeBlock>& blocks, Index vertex_count,
                    std::uint64_t seed) {
  Array<Index> degrees = count_ends(blocks, vertex_count);
  sum_over_workers(cluster, degrees);
  const auto owner = [&](Edge edge) {
    const bool source_is_lower =
        std::pair(degrees[edge.source], edge.source) < std::pair(degrees[edge.target], edge.target);
    return source_is_lower ? edge.source : edge.target;
  };
  Array<Index> owned(vertex_count, 0);
  parallel_tasks(blocks.size(), [&](std::size_t block) {
    // Look-ups overlap only if no atomic stands between them.
    Array<Index> owners(blocks[block].edges.size());
    std::ranges::transform(blocks[block].edges, owners.begin(), owner);
    for (const Index vertex : owners) {
      std::atomic_ref(owned[vertex]).fetch_add(1, std::memory_order_relaxed);
    }
  });
  sum_over_workers(cluster, owned);

  Clustering clustering = cluster_vertices(cluster, blocks, degrees, owned, seed);
  std::vector<Rank> part_of_cluster;
  if (cluster.rank() == 0) {
    part_of_cluster = split(std::move(clustering.graph), cluster.size(), seed);
  }
  part_of_cluster = broadcast(cluster, std::move(part_of_cluster));
  move_each_edge(cluster, blocks,
                 [&](Edge edge) { return part_of_cluster[clustering.cluster_of[owner(edge)]]; });
  refine(cluster, blocks, vertex_count);
}

}  // namespace

void cut(Cluster& cluster, std::vector<EdgeBlock>& blocks, Index vertex_count, EdgeTraits traits,
         Partitioner partitioner, std::uint64_t seed) {
  cut_by_hash(cluster, blocks, seed);
  if (partitioner == Partitioner::hash) return;
  // Hashing has brought repeats together. Left in, they would skew the degrees and the balance.
  merge_repeats(blocks, vertex_count, traits);
  cut_with_metis(cluster, blocks, vertex_count, seed);
}

}  // namespace gasket
