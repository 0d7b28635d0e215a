#include <gasket/partition/cuts/owned_edges.hpp>

#include <gasket/base/counting_sort.hpp>
#include <gasket/base/per_thread.hpp>
#include <gasket/base/radix_sort.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <numeric>

namespace gasket {
namespace {

constexpr std::size_t edges_per_chunk = 1 << 16;
constexpr std::size_t most_chunks = 1 << 11;

/// Gives the ends local numbers. Returns a height for each: the lower end of an edge is its owner.
Array<Index> renumber_and_weigh(const Replicas& replicas, std::vector<EdgeBlock>& blocks,
                                const GraphShape& shape, bool by_larger_side) {
  replicas.set().renumber(blocks);
  if (!by_larger_side) {
    return replicas.pull(replicas.sum_at_homes(count_ends(blocks, replicas.size())));
  }
  const bool first_is_larger = shape.first_side_count > shape.vertex_count / 2;
  Array<Index> heights(replicas.size());
  std::ranges::transform(replicas.indices(), heights.begin(), [&](Index index) {
    return (index < shape.first_side_count) == first_is_larger ? 0 : 1;
  });
  return heights;
}

bool target_owns(Edge edge, std::span<const Index> heights) {
  const auto key = [&](Index end) { return std::uint64_t{heights[end]} << 32 | end; };
  return key(edge.target) < key(edge.source);
}

Replicas move_to_owners(Cluster& cluster, std::vector<EdgeBlock>& blocks, const GraphShape& shape,
                        bool by_larger_side) {
  const Homes homes(cluster, shape.vertex_count);
  if (cluster.size() > 1) {
    const Replicas read(homes, IndexSet(shape.vertex_count, blocks));
    const Array<Index> heights = renumber_and_weigh(read, blocks, shape, by_larger_side);
    const auto home_of_owner = [&](Edge& edge) {
      const bool turned = target_owns(edge, heights);
      edge = {read.indices()[edge.source], read.indices()[edge.target]};
      return static_cast<Rank>(homes.rank_of(turned ? edge.target : edge.source));
    };
    blocks =
        std::move(deal_each_edge(cluster, cluster.size(), std::move(blocks), home_of_owner)[0]);
  }
  return {homes, IndexSet(shape.vertex_count, blocks)};
}

/// In a grouped block, an edge's target is its head, and its source is the owner's offset in the
/// chunk, above a bit that is set if the input had them the other way round.
struct GroupedBlock {
  EdgeBlock block;
  Array<EdgeIndex> chunk_begin;
};

GroupedBlock group_by_chunk(EdgeBlock block, std::span<const Index> heights, int width_bits,
                            std::size_t chunk_count, Array<Edge>& scratch) {
  const std::span<Edge> turned = first_of(scratch, block.edges.size());
  Array<std::uint8_t> was_turned(turned.size());
  for (std::size_t i = 0; i < turned.size(); ++i) {
    const Edge edge = block.edges[i];
    const bool turn = target_owns(edge, heights);
    const Index swap = (edge.source ^ edge.target) * static_cast<Index>(turn);  // no branch to miss
    was_turned[i] = static_cast<std::uint8_t>(turn);
    turned[i] = {edge.source ^ swap, edge.target ^ swap};
  }
  const Array<double> weights = block.weights;
  const auto read = [=](std::size_t i) { return std::pair(turned[i].source >> width_bits, i); };
  const auto put = [&](EdgeIndex place, std::size_t i) {
    const auto [owner, head] = turned[i];
    block.edges[place] = {(owner & ((1U << width_bits) - 1)) << 1 | was_turned[i], head};
    if (!weights.empty()) block.weights[place] = weights[i];
  };
  Array<EdgeIndex> chunk_begin = counting_sort<EdgeIndex>(chunk_count, turned.size(), read, put);
  return {std::move(block), std::move(chunk_begin)};
}

/// A key is the owner's offset, then the head, then the bit for a turned edge.
struct Listing {
  std::uint64_t key;
};
struct WeightedListing {
  std::uint64_t key;
  double weight;
};

template <class Item>
class ChunkSorter {
 public:
  /// Fills in `chunk`, and each of its owners' `row_sizes`.
  void sort(std::span<const GroupedBlock> blocks, std::size_t number, EdgeTraits traits,
            std::span<EdgeIndex> row_sizes, OwnedEdges::Chunk& chunk) {
    const int head_bits = static_cast<int>(std::bit_width(row_sizes.size()));
    const int owner_bits = static_cast<int>(std::bit_width(chunk.end - chunk.first - 1));
    const int ignored_bits = traits.directed ? 0 : 1;
    const auto edge_of = [ignored_bits](const Item& item) { return item.key >> ignored_bits; };
    const std::span<Item> items = collect(blocks, number, head_bits);
    const std::span<Index> heads = first_of(heads_, items.size());
    std::size_t count = 0;
    std::uint64_t last = ~std::uint64_t{0};
    for (const Item& item : radix_sort(items, first_of(spare_, items.size()),
                                       owner_bits + head_bits + 1 - ignored_bits, edge_of)) {
      const bool repeats =
          std::exchange(last, edge_of(item)) == edge_of(item) && !traits.keep_repeats;
      if constexpr (weighted) {
        chunk.repeats.push_back(repeats);
        chunk.weights.push_back(item.weight);
      }
      if (weighted || (traits.directed && !repeats)) chunk.from_head.push_back((item.key & 1) != 0);
      if (repeats) continue;
      heads[count++] = static_cast<Index>(item.key >> 1 & ((1ULL << head_bits) - 1));
      ++row_sizes[chunk.first + (item.key >> (head_bits + 1))];
    }
    chunk.heads.assign(heads.begin(), heads.begin() + static_cast<std::ptrdiff_t>(count));
    chunk.weights.shrink_to_fit();
  }

 private:
  static constexpr bool weighted = std::is_same_v<Item, WeightedListing>;

  std::span<Item> collect(std::span<const GroupedBlock> blocks, std::size_t number, int head_bits) {
    std::size_t count = 0;
    for (const auto& [block, begin] : blocks) count += begin[number + 1] - begin[number];
    const std::span<Item> items = first_of(items_, count);
    auto item = items.begin();
    for (const auto& [block, begin] : blocks) {
      for (std::size_t i = begin[number]; i < begin[number + 1]; ++i, ++item) {
        const Edge edge = block.edges[i];
        item->key =
            (std::uint64_t{edge.source >> 1} << head_bits | edge.target) << 1 | (edge.source & 1);
        if constexpr (weighted) item->weight = block.weights[i];
      }
    }
    return items;
  }

  Array<Item> items_;
  Array<Item> spare_;
  Array<Index> heads_;
};

template <class Item>
void sort_chunks(std::span<const GroupedBlock> blocks, EdgeTraits traits,
                 std::span<EdgeIndex> row_sizes, std::span<OwnedEdges::Chunk> chunks) {
  PerThread<ChunkSorter<Item>> sorters;
  parallel_tasks(chunks.size(), [&](std::size_t i) {
    sorters.mine().sort(blocks, i, traits, row_sizes, chunks[i]);
  });
}

}  // namespace

OwnedEdges::OwnedEdges(Cluster& cluster, std::vector<EdgeBlock> blocks, const GraphShape& shape,
                       bool by_larger_side)
    : whole_owners(by_larger_side),
      replicas(move_to_owners(cluster, blocks, shape, by_larger_side)) {
  const Array<Index> heights = renumber_and_weigh(replicas, blocks, shape, by_larger_side);
  sort(std::move(blocks), heights, shape.traits);
  malloc_trim(0);  // the heap would keep what the chunks have freed
  total = all_reduce<std::uint64_t>(cluster, heads.size());
  count_degrees();
}

void OwnedEdges::sort(std::vector<EdgeBlock> blocks, std::span<const Index> heights,
                      EdgeTraits traits) {
  const std::size_t chunks_wanted =
      std::min(checked_edge_count(blocks) / edges_per_chunk + 1, most_chunks);
  const int width_bits = std::min<int>(std::bit_width(replicas.size() / chunks_wanted), 30);
  for (std::uint64_t first = 0; first < replicas.size(); first += 1U << width_bits) {
    const auto end = std::min<std::uint64_t>(first + (1U << width_bits), replicas.size());
    chunks_.push_back({static_cast<Index>(first), static_cast<Index>(end)});
  }
  std::ranges::sort(blocks, {}, &EdgeBlock::position);
  std::vector<GroupedBlock> grouped(blocks.size());
  PerThread<Array<Edge>> scratch;
  parallel_tasks(blocks.size(), [&](std::size_t i) {
    grouped[i] =
        group_by_chunk(std::move(blocks[i]), heights, width_bits, chunks_.size(), scratch.mine());
  });
  scratch = {};

  begin.assign(replicas.size() + 1UL, 0);
  (traits.weighted ? sort_chunks<WeightedListing> : sort_chunks<Listing>)(grouped, traits, begin,
                                                                          chunks_);
  grouped.clear();
  std::exclusive_scan(begin.begin(), begin.end(), begin.begin(), EdgeIndex{0});
  heads.resize(begin.back());
  parallel_tasks(chunks_.size(), [&](std::size_t i) {
    std::ranges::copy(std::exchange(chunks_[i].heads, {}), heads.begin() + begin[chunks_[i].first]);
  });
}

void OwnedEdges::count_degrees() {
  Array<Index> ends(replicas.size(), 0);
  for (Index owner = 0; owner < replicas.size(); ++owner) {
    Index loops = 0;
    for (const Index head : row(owner)) {
      ++ends[head];
      loops += head == owner ? 1 : 0;
    }
    ends[owner] += row(owner).size() - (2 * loops);
  }
  Array<std::uint8_t> has_edges(homes().size(), 0);
  Array<Index> sums(homes().size(), 0);
  replicas.push(ends, [&](Index slot, Index count) {
    has_edges[slot] = 1;
    sums[slot] += count;
  });
  vertices_with_edges = all_reduce(cluster(), static_cast<Index>(std::ranges::count(has_edges, 1)));
  degrees = replicas.pull(sums);
}

bool has_locality(const OwnedEdges& edges) {
  const Array<Index>& indices = edges.replicas.indices();
  const Index close = edges.homes().vertex_count() / 32;
  std::int64_t close_less_far = 0;
  for (Index owner = 0; owner < indices.size(); owner += 13) {
    for (const Index head : edges.row(owner)) {
      const auto [low, high] = std::minmax(indices[owner], indices[head]);
      close_less_far += high - low <= close ? 1 : -1;
    }
  }
  return all_reduce(edges.cluster(), close_less_far) > 0;
}

PlacedBlock OwnedEdges::list(std::size_t chunk, const EdgeParts& parts) const {
  const Chunk& from = chunks_[chunk];
  const std::size_t count =
      std::max<std::size_t>(begin[from.end] - begin[from.first], from.weights.size());
  PlacedBlock placed = {{0, Array<Edge>(count), from.weights}, Array<Rank>(count)};
  const Array<Index>& indices = replicas.indices();
  std::size_t i = 0;
  for_each_owner(chunk, [&](Index owner) {
    for (EdgeIndex edge = begin[owner]; edge < begin[owner + 1]; ++edge) {
      const std::array<Index, 2> ends = {indices[owner], indices[heads[edge]]};
      do {
        const std::size_t source = !from.from_head.empty() && from.from_head[i] ? 1 : 0;
        placed.block.edges[i] = {ends[source], ends[1 - source]};
        placed.parts[i++] = parts[edge];
      } while (i < from.repeats.size() && from.repeats[i]);
    }
  });
  return placed;
}

}  // namespace gasket
