#include <gasket/partition/neighbourhoods.hpp>

#include <gasket/graph/vertex_order.hpp>

#include <numeric>

namespace gasket {

Neighbourhoods::Neighbourhoods(Cluster& cluster, const Layout& from, Index vertex_count,
                               Edges directions)
    : sent_(cluster.size()) {
  LocalOrder order{.keys = {from.indices.begin(), from.indices.begin() + from.master_count},
                   .master_count = from.master_count};
  Array<Rank> master_of(vertex_count);
  const std::vector<Array<Index>> masters = all_gather(cluster, order.keys);
  for (int rank = 0; rank < cluster.size(); ++rank) {
    for (const Index vertex : masters[rank]) master_of[vertex] = static_cast<Rank>(rank);
  }

  std::vector<EdgeBlock> blocks(cluster.size());
  const Strips& strips = from.shard.strips();
  for (Index strip = 0; strip < strips.size(); ++strip) {
    from.shard.tiles(Edges::in).for_each_edge(strip, [&](Index offset, Index source, auto number) {
      const Edge edge = {from.indices[source], from.indices[strips.begin(strip) + offset]};
      const auto send = [&](Rank rank) {
        blocks[rank].edges.push_back(edge);
        sent_[rank].push_back(static_cast<EdgeIndex>(number));
      };
      const Rank first = master_of[directions == Edges::out ? edge.source : edge.target];
      send(first);
      if (directions == Edges::all && master_of[edge.source] != first) send(master_of[edge.source]);
    });
  }
  blocks = all_to_all(cluster, std::move(blocks));

  // Each edge's weight is its place in the order of arrival, which `carry` reads back.
  double arrivals = 0;
  for (EdgeBlock& block : blocks) {
    block.weights.resize(block.edges.size());
    std::iota(block.weights.begin(), block.weights.end(), arrivals);
    arrivals += static_cast<double>(block.edges.size());
  }
  const Array<Index> degrees = count_ends(blocks, vertex_count);
  add_mirrors(order, cluster.rank(), master_of, degrees, CacheOrder(blocks, degrees));
  const EdgeTraits traits = {
      .directed = from.shard.stored().traits.directed, .weighted = true, .keep_repeats = true};
  layout = lay_out(cluster, std::move(blocks), traits, order, degrees, master_of);
  layout.indices = std::move(order.keys);
}

}  // namespace gasket
