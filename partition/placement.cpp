#include <gasket/partition/placement.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>

#include <algorithm>

namespace gasket {
namespace {

/// One block for each worker.
std::vector<EdgeBlock> split(const EdgeBlock& block, std::span<const Rank> ranks, int workers) {
  std::vector<std::size_t> next(workers);
  for (const Rank rank : ranks) ++next[rank];
  std::vector<EdgeBlock> pieces;
  for (std::size_t& count : next) {
    pieces.push_back(
        {block.position, Array<Edge>(count), Array<double>(block.weights.empty() ? 0 : count)});
    count = 0;
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const std::size_t place = next[ranks[i]]++;
    pieces[ranks[i]].edges[place] = block.edges[i];
    if (!block.weights.empty()) pieces[ranks[i]].weights[place] = block.weights[i];
  }
  return pieces;
}

}  // namespace

void move_edges(Cluster& cluster, std::vector<EdgeBlock>& blocks, const PlaceBlock& place) {
  constexpr std::size_t batches_wanted = 16;
  const std::size_t most_blocks = std::ranges::max(all_gather(cluster, blocks.size()));
  const std::size_t batch = std::max<std::size_t>(8, most_blocks / batches_wanted);
  std::vector<EdgeBlock> arrived;
  for (std::size_t first = 0; first < most_blocks; first += batch) {
    std::vector<std::vector<EdgeBlock>> parcels(cluster.size(), std::vector<EdgeBlock>(batch));
    parallel_tasks(batch, [&](std::size_t i) {
      if (first + i >= blocks.size()) return;
      EdgeBlock& block = blocks[first + i];
      Array<Rank> ranks(block.edges.size());
      place(first + i, ranks);
      if (std::ranges::all_of(ranks, [&](Rank rank) { return rank == cluster.rank(); })) {
        parcels[cluster.rank()][i] = std::move(block);
        return;
      }
      std::vector<EdgeBlock> pieces = split(std::exchange(block, {}), ranks, cluster.size());
      for (int rank = 0; rank < cluster.size(); ++rank) parcels[rank][i] = std::move(pieces[rank]);
    });
    for (std::vector<EdgeBlock>& parcel : all_to_all(cluster, std::move(parcels))) {
      for (EdgeBlock& block : parcel) {
        if (!block.edges.empty()) arrived.push_back(std::move(block));
      }
    }
  }
  blocks = std::move(arrived);
}

void sum_over_workers(Cluster& cluster, std::span<Index> counts) {
  const auto start = [&](int rank) {
    return counts.begin() + counts.size() * rank / cluster.size();
  };
  std::vector<Array<Index>> slices(cluster.size());
  for (int rank = 0; rank < cluster.size(); ++rank) {
    slices[rank].assign(start(rank), start(rank + 1));
  }
  slices = all_to_all(cluster, std::move(slices));
  for (int rank = 1; rank < cluster.size(); ++rank) {
    std::ranges::transform(slices[0], slices[rank], slices[0].begin(), std::plus());
  }
  slices = all_gather(cluster, slices[0]);
  for (int rank = 0; rank < cluster.size(); ++rank) std::ranges::copy(slices[rank], start(rank));
}

Presence::Presence(Cluster& cluster, std::span<const Index> local_degrees) {
  Array<std::uint64_t> bits(slice_count(local_degrees.size(), 64), 0);
  parallel_each(local_degrees.size(), [&](std::size_t vertex) {
    bits[vertex / 64] |= static_cast<std::uint64_t>(local_degrees[vertex] > 0) << vertex % 64;
  });
  bits_ = all_gather(cluster, bits);
}

}  // namespace gasket
