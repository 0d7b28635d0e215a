#pragma once

#include <gasket/graph/edge_list.hpp>

#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

namespace gasket {

/// Some of the indices below a count, numbered from 0 in rising order. At two bits for each index,
/// it is the largest thing that a worker keeps for all vertices of the graph.
class IndexSet {
 public:
  IndexSet() = default;
  explicit IndexSet(Index count);
  /// These are numbered already.
  IndexSet(Index count, std::span<const Index> members);
  IndexSet(Index count, std::span<const EdgeBlock> ends_of);

  /// Thread-safe.
  void insert(Index index) {
    const std::atomic_ref bits(words_[index / 64].bits);
    if ((bits.load(std::memory_order_relaxed) & bit(index)) != 0) return;
    bits.fetch_or(bit(index), std::memory_order_relaxed);
  }
  /// After the last `insert`, and before `size`, `number_of` or `members`.
  void number();

  bool contains(Index index) const { return (words_[index / 64].bits & bit(index)) != 0; }
  Index size() const { return size_; }
  Index number_of(Index member) const {
    const Word& word = words_[member / 64];
    return word.before + std::popcount(word.bits & (bit(member) - 1));
  }
  Array<Index> members() const;

  /// Replaces each end, which must be a member, by its number.
  void renumber(std::span<EdgeBlock> blocks) const;

 private:
  struct Word {
    std::uint64_t bits = 0;
    Index before = 0;
  };

  static std::uint64_t bit(Index index) { return std::uint64_t{1} << index % 64; }

  Array<Word> words_;
  Index size_ = 0;
};

}  // namespace gasket
