#include <gasket/partition/neighbourhoods.hpp>

#include <gasket/partition/lay_out.hpp>

#include <numeric>

namespace gasket {

Neighbourhoods::Neighbourhoods(Cluster& cluster, const Layout& from, Index vertex_count,
                               Edges directions)
    : sent_(cluster.size()) {
  Array<Rank> master_of(from.local_count(), static_cast<Rank>(cluster.rank()));
  std::ranges::transform(from.masters, master_of.begin() + from.master_count, &Replica::rank);

  std::vector<EdgeBlock> blocks(cluster.size());
  const Strips& strips = from.shard.strips();
  for (Index strip = 0; strip < strips.size(); ++strip) {
    from.shard.tiles(Edges::in).for_each_edge(strip, [&](Index offset, Index source, auto number) {
      const Index target = strips.begin(strip) + offset;
      const auto send = [&](Rank rank) {
        blocks[rank].edges.push_back({from.indices[source], from.indices[target]});
        sent_[rank].push_back(static_cast<EdgeIndex>(number));
      };
      const Rank first = master_of[directions == Edges::out ? source : target];
      send(first);
      if (directions == Edges::all && master_of[source] != first) send(master_of[source]);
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

  const std::span<const Index> masters(from.indices.data(), from.master_count);
  IndexSet vertices(vertex_count, blocks);
  for (const Index master : masters) vertices.insert(master);
  vertices.number();
  vertices.renumber(blocks);
  const Array<Role> roles = find_masters(Homes(cluster, vertex_count), masters, vertices.members());
  LocalOrder order{.keys = Array<Index>(masters.size()), .master_count = from.master_count};
  std::ranges::transform(masters, order.keys.begin(),
                         [&](Index master) { return vertices.number_of(master); });
  const Array<Index> degrees = count_ends(blocks, vertices.size());
  add_mirrors(order, cluster.rank(), roles, CacheOrder(blocks, degrees));
  const EdgeTraits traits = {
      .directed = from.shard.stored().traits.directed, .weighted = true, .keep_repeats = true};
  layout = lay_out(cluster, std::move(blocks), traits, order, degrees, vertices, roles);
}

}  // namespace gasket
