// A blocked matrix product whose blocks of scores never leave the first cache. Promising items come
// first, so later ones seldom beat the last of a list, and many blocks cannot: a score is at most
// the bias plus the product of the two lengths. Teflioudi, Gemulla and Mykytiuk, "LEMP" (2015).

#include <gasket/toolkits/recommend/top_items.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace gasket::factorisation {
namespace {

constexpr std::size_t owners_per_task = 128;
constexpr int block_owners = 4;
constexpr int block_items = 48;
constexpr float lowest = -std::numeric_limits<float>::infinity();

/// Rounded up, so that a bound holds for scores that are rounded too.
float length_of(const FactorTable& table, std::size_t row) {
  return (1.001F * std::sqrt(dot(table[row], table[row], table.width()))) + 1e-18F;
}

/// Rows in blocks of `size`, each block factor by factor. `last(row)` is one more factor.
Array<float> transposed(const FactorTable& table, std::span<const Index> rows, std::size_t size,
                        const auto& last) {
  const std::size_t depth = table.rank() + 1;
  Array<float> blocks(slice_count(rows.size(), size) * size * depth, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    float* column = &blocks[(i / size * size * depth) + (i % size)];
    for (int k = 0; k < table.rank(); ++k) column[k * size] = table[rows[i]][k];
    column[table.rank() * size] = last(rows[i]);
  }
  return blocks;
}

/// Rows by falling `key`.
Array<Index> sorted_by(std::span<const Index> rows, const auto& key) {
  std::vector<ScoredItem> keyed(rows.size());
  std::ranges::transform(rows, keyed.begin(), [&](Index row) { return ScoredItem{row, key(row)}; });
  std::sort(keyed.begin(), keyed.end(), better);
  Array<Index> sorted(rows.size());
  std::ranges::transform(keyed, sorted.begin(), &ScoredItem::item);
  return sorted;
}

/// A bit for each score of a block that reaches the bound.
std::uint64_t those_reaching(const float* scores, float bound) {
  std::uint64_t bits = 0;
  for (int i = 0; i < block_items; i += lane_count) {
    bits |= simd::marks_of(load(scores + i) >= bound) << i;
  }
  return bits;
}

/// Puts `entry` in the place of a heap's worst. Unlike the standard heap, it goes down only once,
/// and chooses a child without a branch.
void replace_worst(std::span<ScoredItem> heap, ScoredItem entry) {
  std::size_t hole = 0;
  for (std::size_t child = 1; child < heap.size(); child = (2 * hole) + 1) {
    child +=
        static_cast<std::size_t>(better(heap[child], heap[std::min(child + 1, heap.size() - 1)]));
    if (!better(entry, heap[child])) break;
    heap[std::exchange(hole, child)] = heap[child];
  }
  heap[hole] = entry;
}

class Ranker {
 public:
  Ranker(const FactorTable& owners, const FactorTable& items, std::span<const Index> candidates,
         float usual_length, const Barred& barred, TopLists& lists)
      : owners_(owners),
        candidates_(sorted_by(candidates,
                              [&](Index item) {
                                return items.bias(item) + (usual_length * length_of(items, item));
                              })),
        item_blocks_(transposed(items, candidates_, block_items,
                                [&](Index item) { return items.bias(item); })),
        bounds_(slice_count(candidates.size(), block_items)),
        barred_(barred),
        lists_(lists) {
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      Bound& bound = bounds_[i / block_items];
      bound = {std::max(bound.bias, items.bias(candidates_[i])),
               std::max(bound.length, length_of(items, candidates_[i]))};
    }
  }

  void rank(std::span<const Index> owners) const {
    const std::size_t depth = owners_.rank() + 1;
    const Array<float> owner_blocks =
        transposed(owners_, owners, block_owners, [](Index /*owner*/) { return 1.0F; });
    std::array<float, owners_per_task> lengths;
    std::array<float, owners_per_task> to_reach;
    std::ranges::transform(owners, lengths.begin(),
                           [&](Index owner) { return length_of(owners_, owner); });
    to_reach.fill(lowest);
    for (std::size_t first = 0; first < candidates_.size(); first += block_items) {
      const Bound bound = bounds_[first / block_items];
      for (std::size_t begin = 0; begin < owners.size(); begin += block_owners) {
        const std::size_t end = std::min(begin + block_owners, owners.size());
        bool hopeless = true;
        for (std::size_t i = begin; i < end; ++i) {
          hopeless &= bound.bias + (lengths[i] * bound.length) < to_reach[i];
        }
        if (hopeless) continue;
        alignas(Lanes) std::array<float, block_owners * block_items> scores{};
        add_products<block_owners>({&owner_blocks[begin * depth], block_owners},
                                   {&item_blocks_[first * depth], block_items}, depth,
                                   {scores.data(), block_items}, block_items);
        for (std::size_t i = begin; i < end; ++i) {
          const float* row = &scores[(i - begin) * block_items];
          const std::uint64_t reaching = those_reaching(row, to_reach[i]);
          if (reaching != 0) offer(owners[i], first, row, reaching, to_reach[i]);
        }
      }
    }
    for (const Index owner : owners) {
      const std::span<ScoredItem> list = lists_.edit(owner);
      std::sort_heap(list.begin(), list.end(), better);
      for (ScoredItem& entry : list) entry.score += owners_.bias(owner);
    }
  }

 private:
  /// The most that any item of a block has.
  struct Bound {
    float bias = lowest;
    float length = 0;
  };

  /// A list is a heap with its worst item first, until all candidates have been offered.
  void offer(Index owner, std::size_t first, const float* scores, std::uint64_t reaching,
             float& to_reach) const {
    ScoredItem* heap = &lists_.entries[owner * lists_.room];
    Index& length = lists_.lengths[owner];
    const std::size_t count = std::min<std::size_t>(block_items, candidates_.size() - first);
    for (std::uint64_t left = reaching & ((std::uint64_t{1} << count) - 1); left != 0;
         left &= left - 1) {
      const int i = std::countr_zero(left);
      const ScoredItem entry = {candidates_[first + i], scores[i]};
      const bool full = length == lists_.room;
      if ((full && !better(entry, heap[0])) || barred_(owner, entry.item)) continue;
      if (full) {
        replace_worst({heap, length}, entry);
      } else {
        heap[length++] = entry;
        std::push_heap(heap, heap + length, better);
      }
      if (length == lists_.room) to_reach = heap[0].score;
    }
  }

  const FactorTable& owners_;
  Array<Index> candidates_;
  Array<float> item_blocks_;
  std::vector<Bound> bounds_;
  const Barred& barred_;
  TopLists& lists_;
};

}  // namespace

TopLists top_items(const FactorTable& owners, const FactorTable& items,
                   std::span<const Index> candidates, std::size_t top, const Barred& barred) {
  TopLists lists = {.room = std::min(top, candidates.size())};
  lists.entries.resize(owners.size() * lists.room);
  lists.lengths.assign(owners.size(), 0);
  if (lists.entries.empty()) return lists;
  // Owners of like length give up on the same blocks.
  const Array<Index> order =
      sorted_by(all_below(owners.size()), [&](Index owner) { return length_of(owners, owner); });
  const Ranker ranker(owners, items, candidates, length_of(owners, order[order.size() / 2]), barred,
                      lists);
  parallel_slices(order.size(), owners_per_task, [&](std::size_t begin, std::size_t end) {
    ranker.rank(std::span(order).subspan(begin, end - begin));
  });
  return lists;
}

}  // namespace gasket::factorisation
