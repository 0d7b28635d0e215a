// A blocked matrix product whose blocks of scores never leave the first cache. Few of them beat the
// last of a list, so most are looked at only by a vector comparison.

#include <gasket/toolkits/recommend/top_items.hpp>

#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <array>
#include <limits>

namespace gasket::factorisation {
namespace {

constexpr std::size_t owners_per_task = 128;
constexpr int block_owners = 4;
constexpr int block_items = 48;

/// Rows in blocks of `size`, each block factor by factor. `last(row)` is one more factor.
Array<float> transposed(const FactorTable& table, std::size_t count, std::size_t size,
                        const auto& row_at, const auto& last) {
  const std::size_t depth = table.rank() + 1;
  Array<float> blocks(slice_count(count, size) * size * depth, 0);
  for (std::size_t i = 0; i < count; ++i) {
    float* column = &blocks[(i / size * size * depth) + (i % size)];
    for (int k = 0; k < table.rank(); ++k) column[k * size] = table[row_at(i)][k];
    column[table.rank() * size] = last(row_at(i));
  }
  return blocks;
}

class Ranker {
 public:
  Ranker(const FactorTable& items, std::span<const Index> candidates, const Barred& barred,
         TopLists& lists)
      : candidates_(candidates),
        item_blocks_(transposed(
            items, candidates.size(), block_items, [&](std::size_t i) { return candidates[i]; },
            [&](std::size_t item) { return items.bias(item); })),
        barred_(barred),
        lists_(lists) {}

  void rank(const FactorTable& owners, std::size_t begin, std::size_t end) const {
    const std::size_t depth = owners.rank() + 1;
    const Array<float> owner_blocks = transposed(
        owners, end - begin, block_owners, [&](std::size_t i) { return begin + i; },
        [](std::size_t /*owner*/) { return 1.0F; });
    std::array<float, owners_per_task> to_beat;
    to_beat.fill(-std::numeric_limits<float>::infinity());
    for (std::size_t first = 0; first < candidates_.size(); first += block_items) {
      for (std::size_t block = 0; block < end - begin; block += block_owners) {
        alignas(Lanes) std::array<float, block_owners * block_items> scores;
        for (std::size_t i = 0; i < scores.size(); i += lane_count) store(&scores[i], Lanes{});
        add_products<block_owners>({&owner_blocks[block * depth], block_owners},
                                   {&item_blocks_[first * depth], block_items}, depth,
                                   {scores.data(), block_items}, block_items);
        for (std::size_t i = block; i < std::min(block + block_owners, end - begin); ++i) {
          const float* row = &scores[(i - block) * block_items];
          if (any_above(row, to_beat[i])) offer(begin + i, first, row, to_beat[i]);
        }
      }
    }
    for (std::size_t owner = begin; owner < end; ++owner) {
      const std::span<ScoredItem> list = lists_.edit(owner);
      std::sort_heap(list.begin(), list.end(), better);
      for (ScoredItem& entry : list) entry.score += owners.bias(owner);
    }
  }

 private:
  static bool any_above(const float* scores, float bound) {
    auto above = load(scores) > bound;
    for (int i = lane_count; i < block_items; i += lane_count) above |= load(scores + i) > bound;
    return sum(__builtin_convertvector(above, Lanes)) != 0;
  }

  /// A list is a heap with its worst item first, until all candidates have been offered.
  void offer(std::size_t owner, std::size_t first, const float* scores, float& to_beat) const {
    ScoredItem* heap = &lists_.entries[owner * lists_.room];
    Index& length = lists_.lengths[owner];
    const std::size_t count = std::min<std::size_t>(block_items, candidates_.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      if (!(scores[i] > to_beat) || barred_(owner, candidates_[first + i])) continue;
      if (length == lists_.room) std::pop_heap(heap, heap + length--, better);
      heap[length++] = {candidates_[first + i], scores[i]};
      std::push_heap(heap, heap + length, better);
      if (length == lists_.room) to_beat = heap[0].score;
    }
  }

  std::span<const Index> candidates_;
  Array<float> item_blocks_;
  const Barred& barred_;
  TopLists& lists_;
};

}  // namespace

TopLists top_items(const FactorTable& owners, const FactorTable& items,
                   std::span<const Index> candidates, std::size_t top, const Barred& barred) {
  TopLists lists = {.room = std::min(top, candidates.size())};
  lists.entries.resize(owners.size() * lists.room);
  lists.lengths.assign(owners.size(), 0);
  if (lists.room == 0) return lists;
  const Ranker ranker(items, candidates, barred, lists);
  parallel_slices(owners.size(), owners_per_task,
                  [&](std::size_t begin, std::size_t end) { ranker.rank(owners, begin, end); });
  return lists;
}

}  // namespace gasket::factorisation
