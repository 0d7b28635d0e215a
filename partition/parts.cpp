#include <gasket/partition/parts.hpp>

#include <gasket/partition/masters.hpp>

#include <algorithm>

namespace gasket {
namespace {

/// A cut lists the weighted repeats of an edge one after another.
std::uint64_t count_merged(std::span<const EdgeBlock> blocks, EdgeTraits traits) {
  if (!traits.weighted || traits.keep_repeats) return count_edges(blocks);
  std::uint64_t count = 0;
  for (const EdgeBlock& block : blocks) {
    for (std::size_t i = 0; i < block.edges.size(); ++i) {
      count += i == 0 || block.edges[i] != block.edges[i - 1] ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

HeldParts cut(const Graph& graph, const CutOptions& options) {
  const StoredEdges& stored = graph.layout().shard.stored();
  std::vector<EdgeBlock> blocks(stored.strips.size());
  parallel_tasks(blocks.size(), [&](std::size_t strip) {
    blocks[strip] = list_edges(stored, strip, graph.layout().indices);
  });
  const GraphShape shape = {graph.vertex_count(), graph.directory().sides()[0].first.back(),
                            stored.traits};
  return cut(graph.cluster(), std::move(blocks), shape, options);
}

std::vector<PartSize> measure(const Graph& graph, const HeldParts& held, int part_count) {
  Cluster& cluster = graph.cluster();
  std::vector<Array<Index>> vertices(held.size());
  parallel_tasks(held.size(), [&](std::size_t i) {
    vertices[i] = IndexSet(graph.vertex_count(), held[i]).members();
  });
  const std::vector<PartRoles> roles =
      choose_masters(Homes(cluster, graph.vertex_count()), part_count, vertices);

  std::vector<PartSize> sizes(part_count);
  for (std::size_t i = 0; i < held.size(); ++i) {
    const std::size_t part = (i * cluster.size()) + cluster.rank();
    sizes[part].edges = count_merged(held[i], graph.layout().shard.stored().traits);
    sizes[part].masters = roles[i].isolated.size();
    for (const Role role : roles[i].roles) {
      ++(role.master == part ? sizes[part].masters : sizes[part].mirrors);
      if (role.master != part) ++sizes[role.master].mirrors_elsewhere;
    }
  }
  return all_reduce(
      cluster, sizes, [](std::vector<PartSize> sums, const std::vector<PartSize>& more) {
        std::ranges::transform(sums, more, sums.begin(), [](PartSize a, PartSize b) {
          return PartSize{a.edges + b.edges, a.masters + b.masters, a.mirrors + b.mirrors,
                          a.mirrors_elsewhere + b.mirrors_elsewhere};
        });
        return sums;
      });
}

}  // namespace gasket
