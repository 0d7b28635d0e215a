#include <gasket/partition/layout.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/random.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <numeric>

namespace gasket {
namespace {

struct Introduction {
  Index key;
  Replica mirror;
};

void connect(Cluster& cluster, Layout& layout, std::span<const Index> keys,
             std::span<const Index> local_of_key, std::span<const Rank> master_of) {
  const Array<Index> in_edges = layout.shard.count_edges(Edges::in);
  const Array<Index> out_edges = layout.shard.count_edges(Edges::out);
  std::vector<std::vector<Introduction>> introductions(cluster.size());
  for (Index local = layout.master_count; local < keys.size(); ++local) {
    const Edges held = (in_edges[local] > 0 ? Edges::in : Edges::none) |
                       (out_edges[local] > 0 ? Edges::out : Edges::none);
    const Rank master = master_of[keys[local]];
    introductions[master].push_back(
        {keys[local], {local, static_cast<Rank>(cluster.rank()), held}});
    layout.masters.push_back({no_index, master, held});
  }
  introductions = all_to_all(cluster, std::move(introductions));

  Array<Index>& begin = layout.mirror_begin;
  begin.assign(layout.master_count - layout.interior_count + 1, 0);
  std::vector<std::vector<Index>> replies(cluster.size());
  for (int rank = 0; rank < cluster.size(); ++rank) {
    for (const Introduction& introduction : introductions[rank]) {
      replies[rank].push_back(local_of_key[introduction.key]);
      ++begin[replies[rank].back() - layout.interior_count + 1];
    }
  }
  std::inclusive_scan(begin.begin(), begin.end(), begin.begin());
  layout.mirrors.resize(begin.back());
  Array<Index> next = begin;
  for (const std::vector<Introduction>& of_rank : introductions) {
    for (const auto& [key, mirror] : of_rank) {
      layout.mirrors[next[local_of_key[key] - layout.interior_count]++] = mirror;
    }
  }

  replies = all_to_all(cluster, std::move(replies));
  std::vector<std::size_t> answered(cluster.size());
  for (Replica& master : layout.masters) {
    master.local = replies[master.rank][answered[master.rank]++];
  }
}

}  // namespace

Array<Rank> choose_masters(const Presence& presence, Index vertex_count, int workers) {
  Array<Rank> master_of(vertex_count);
  parallel_each(vertex_count, [&](std::size_t vertex) {
    // The highest draw among the workers that have the vertex, or else among all.
    std::pair<bool, std::uint64_t> best = {false, 0};
    for (int rank = 0; rank < workers; ++rank) {
      const std::pair draw(presence.on(rank, static_cast<Index>(vertex)), mix(vertex << 16 | rank));
      if (draw < best) continue;
      best = draw;
      master_of[vertex] = static_cast<Rank>(rank);
    }
  });
  return master_of;
}

LocalOrder order_locally(const Cluster& cluster, const Presence& presence,
                         std::span<const Rank> master_of, std::span<const Index> degrees,
                         const CacheOrder& cache_order) {
  Array<Index> interior;
  Array<Index> mirrored;
  for (Index vertex = 0; vertex < master_of.size(); ++vertex) {
    if (master_of[vertex] != cluster.rank()) continue;
    bool elsewhere = false;
    for_each_peer(cluster, [&](int peer) { elsewhere = elsewhere || presence.on(peer, vertex); });
    (elsewhere ? mirrored : interior).push_back(vertex);
  }
  LocalOrder order{.interior_count = static_cast<Index>(interior.size()),
                   .master_count = static_cast<Index>(interior.size() + mirrored.size())};
  cache_order.append(interior, order.keys);
  cache_order.append(mirrored, order.keys);
  add_mirrors(order, cluster.rank(), master_of, degrees, cache_order);
  return order;
}

void add_mirrors(LocalOrder& order, int rank, std::span<const Rank> master_of,
                 std::span<const Index> degrees, const CacheOrder& cache_order) {
  Array<Index> mirrors;
  for (Index vertex = 0; vertex < master_of.size(); ++vertex) {
    if (master_of[vertex] != rank && degrees[vertex] > 0) mirrors.push_back(vertex);
  }
  cache_order.append(mirrors, order.keys);
}

Layout lay_out(Cluster& cluster, std::vector<EdgeBlock> blocks, EdgeTraits traits,
               const LocalOrder& order, std::span<const Index> degrees,
               std::span<const Rank> master_of) {
  const Array<Index> local_of_key = positions_of(order.keys, static_cast<Index>(degrees.size()));
  Layout layout{
      .shard = Shard(store_edges(std::move(blocks), local_of_key,
                                 Strips::for_degrees(look_up(degrees, order.keys)), traits)),
      .interior_count = order.interior_count,
      .master_count = order.master_count};
  if (cluster.size() > 1) connect(cluster, layout, order.keys, local_of_key, master_of);
  return layout;
}

}  // namespace gasket
