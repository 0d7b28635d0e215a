#include <gasket/partition/lay_out.hpp>

#include <gasket/base/counting_sort.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <algorithm>

namespace gasket {
namespace {

struct Introduction {
  Index index;
  Replica mirror;
};

void connect(Cluster& cluster, Layout& layout, std::span<const Index> local_of_key,
             const IndexSet& vertices, std::span<const Role> roles) {
  const Array<Index>& indices = layout.indices;
  const auto local_of = [&](Index index) { return local_of_key[vertices.number_of(index)]; };
  const Array<Index> in_edges = layout.shard.count_edges(Edges::in);
  const Array<Index> out_edges = layout.shard.count_edges(Edges::out);
  std::vector<std::vector<Introduction>> introductions(cluster.size());
  for (Index local = layout.master_count; local < indices.size(); ++local) {
    const Edges held = (in_edges[local] > 0 ? Edges::in : Edges::none) |
                       (out_edges[local] > 0 ? Edges::out : Edges::none);
    const Rank master = roles[vertices.number_of(indices[local])].master;
    introductions[master].push_back(
        {indices[local], {local, static_cast<Rank>(cluster.rank()), held}});
    layout.masters.push_back({no_index, master, held});
  }
  introductions = all_to_all(cluster, std::move(introductions));

  std::vector<std::vector<Index>> replies(cluster.size());
  for (int rank = 0; rank < cluster.size(); ++rank) {
    replies[rank].resize(introductions[rank].size());
    std::ranges::transform(introductions[rank], replies[rank].begin(), local_of,
                           &Introduction::index);
    layout.mirrors.resize(layout.mirrors.size() + replies[rank].size());
  }
  const auto for_each_worker = [&](const auto& visit) {
    for (int rank = 0; rank < cluster.size(); ++rank) {
      visit(replies[rank].size(), [&](std::size_t i) {
        return std::pair(replies[rank][i] - layout.interior_count, introductions[rank][i].mirror);
      });
    }
  };
  layout.mirror_begin =
      counting_sort<Index>(layout.master_count - layout.interior_count, for_each_worker,
                           [&](Index place, Replica mirror) { layout.mirrors[place] = mirror; });

  replies = all_to_all(cluster, std::move(replies));
  std::vector<std::size_t> answered(cluster.size());
  for (Replica& master : layout.masters) {
    master.local = replies[master.rank][answered[master.rank]++];
  }
}

LocalOrder order_locally(int rank, std::span<const Role> roles, const CacheOrder& cache_order) {
  Array<Index> interior;
  Array<Index> mirrored;
  for (Index key = 0; key < roles.size(); ++key) {
    if (roles[key].master == rank) (roles[key].mirrored ? mirrored : interior).push_back(key);
  }
  LocalOrder order{.interior_count = static_cast<Index>(interior.size()),
                   .master_count = static_cast<Index>(interior.size() + mirrored.size())};
  cache_order.append(interior, order.keys);
  cache_order.append(mirrored, order.keys);
  add_mirrors(order, rank, roles, cache_order);
  return order;
}

Layout with_shard(std::vector<EdgeBlock> blocks, EdgeTraits traits, const LocalOrder& order,
                  std::span<const Index> degrees, std::span<const Index> local_of_key) {
  return {.shard = Shard(store_edges(std::move(blocks), local_of_key,
                                     Strips::for_degrees(look_up(degrees, order.keys)), traits)),
          .interior_count = order.interior_count,
          .master_count = order.master_count};
}

}  // namespace

void add_mirrors(LocalOrder& order, int rank, std::span<const Role> roles,
                 const CacheOrder& cache_order) {
  Array<Index> mirrors;
  for (Index key = 0; key < roles.size(); ++key) {
    if (roles[key].master != rank) mirrors.push_back(key);
  }
  cache_order.append(mirrors, order.keys);
}

Layout lay_out_alone(std::vector<EdgeBlock> blocks, EdgeTraits traits, const LocalOrder& order,
                     std::span<const Index> degrees) {
  return with_shard(std::move(blocks), traits, order, degrees,
                    positions_of(order.keys, static_cast<Index>(degrees.size())));
}

Layout lay_out(Cluster& cluster, std::vector<EdgeBlock> blocks, EdgeTraits traits,
               const LocalOrder& order, std::span<const Index> degrees, const IndexSet& vertices,
               std::span<const Role> roles) {
  const Array<Index> local_of_key = positions_of(order.keys, vertices.size());
  Layout layout = with_shard(std::move(blocks), traits, order, degrees, local_of_key);
  layout.indices = look_up(vertices.members(), order.keys);
  connect(cluster, layout, local_of_key, vertices, roles);
  return layout;
}

Layout lay_out_part(const Homes& homes, std::vector<EdgeBlock> blocks, EdgeTraits traits) {
  Cluster& cluster = homes.cluster();
  IndexSet vertices(homes.vertex_count(), blocks);
  const Array<Index> with_edges = vertices.members();
  const PartRoles part = std::move(choose_masters(homes, cluster.size(), {&with_edges, 1})[0]);
  for (const Index isolated : part.isolated) vertices.insert(isolated);
  vertices.number();
  Array<Role> roles(vertices.size(), {static_cast<Rank>(cluster.rank()), false});
  parallel_each(with_edges.size(),
                [&](std::size_t i) { roles[vertices.number_of(with_edges[i])] = part.roles[i]; });

  vertices.renumber(blocks);
  const Array<Index> degrees = count_ends(blocks, vertices.size());
  const LocalOrder order = order_locally(cluster.rank(), roles, CacheOrder(blocks, degrees));
  return lay_out(cluster, std::move(blocks), traits, order, degrees, vertices, roles);
}

}  // namespace gasket
