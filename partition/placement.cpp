#include <gasket/partition/placement.hpp>

#include <gasket/base/counting_sort.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/partition/count_by_part.hpp>

#include <algorithm>

namespace gasket {
namespace {

/// One block for each part.
std::vector<EdgeBlock> split(PlacedBlock placed, int part_count) {
  auto& [block, parts] = placed;
  std::vector<EdgeBlock> pieces(part_count);
  if (part_count == 1) {
    pieces[0] = std::move(block);
    return pieces;
  }
  const std::vector<std::uint64_t> counts = count_by_part(parts, part_count);
  std::vector<Edge*> next(part_count);
  for (int part = 0; part < part_count; ++part) {
    if (counts[part] == parts.size()) {
      pieces[part] = std::move(block);
      return pieces;
    }
    pieces[part] = {block.position, Array<Edge>(counts[part]),
                    Array<double>(block.weights.empty() ? 0 : counts[part])};
    next[part] = pieces[part].edges.data();
  }
  scatter_items(
      0, parts.size(), [](std::size_t i) { return i; },
      [&](std::size_t i) { return next[placed.parts[i]]++; },
      [&](Edge* place, std::size_t i) {
        *place = placed.block.edges[i];
        if (placed.block.weights.empty()) return;
        EdgeBlock& piece = pieces[placed.parts[i]];
        piece.weights[place - piece.edges.data()] = placed.block.weights[i];
      });
  return pieces;
}

/// Collects a part's pieces, and joins small ones, which would cost time and scatter the heap.
class Pile {
 public:
  void add(EdgeBlock piece) {
    // The order of the input matters only to the weights of repeats.
    if (!piece.weights.empty() && !loose_.empty() && loose_[0].position != piece.position) join();
    loose_count_ += piece.edges.size();
    loose_.push_back(std::move(piece));
    if (loose_count_ >= full_block) join();
  }

  std::vector<EdgeBlock> take() {
    join();
    return std::move(blocks_);
  }

 private:
  static constexpr std::size_t full_block = 1 << 18;

  void join() {
    if (loose_.empty()) return;
    EdgeBlock& block = blocks_.emplace_back(std::move(loose_[0]));
    block.edges.reserve(loose_count_);
    if (!block.weights.empty()) block.weights.reserve(loose_count_);
    for (const EdgeBlock& piece : std::span(loose_).subspan(1)) {
      block.edges.insert(block.edges.end(), piece.edges.begin(), piece.edges.end());
      block.weights.insert(block.weights.end(), piece.weights.begin(), piece.weights.end());
    }
    loose_.clear();
    loose_count_ = 0;
  }

  std::vector<EdgeBlock> blocks_;
  std::vector<EdgeBlock> loose_;
  std::size_t loose_count_ = 0;
};

}  // namespace

HeldParts deal_edges(Cluster& cluster, int part_count, std::size_t block_count,
                     const std::function<PlacedBlock(std::size_t)>& make) {
  const int workers = cluster.size();
  const std::size_t batch = std::max(2, thread_count());
  const std::size_t batches =
      std::ranges::max(all_gather(cluster, slice_count(block_count, batch)));
  std::vector<Pile> piles((part_count + workers - 1 - cluster.rank()) / workers);
  for (std::size_t first = 0; first < batches * batch; first += batch) {
    std::vector<std::vector<EdgeBlock>> pieces(
        std::min(batch, block_count - std::min(block_count, first)));
    parallel_tasks(pieces.size(),
                   [&](std::size_t i) { pieces[i] = split(make(first + i), part_count); });
    std::vector<std::vector<std::pair<Rank, EdgeBlock>>> parcels(workers);
    for (std::vector<EdgeBlock>& by_part : pieces) {
      for (int part = 0; part < part_count; ++part) {
        if (by_part[part].edges.empty()) continue;
        parcels[part % workers].emplace_back(part / workers, std::move(by_part[part]));
      }
    }
    for (auto& parcel : all_to_all(cluster, std::move(parcels))) {
      for (auto& [place, block] : parcel) piles[place].add(std::move(block));
    }
  }
  HeldParts held(piles.size());
  std::ranges::transform(piles, held.begin(), &Pile::take);
  return held;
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

}  // namespace gasket
