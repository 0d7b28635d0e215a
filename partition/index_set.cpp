#include <gasket/partition/index_set.hpp>

#include <gasket/base/parallel.hpp>

namespace gasket {

IndexSet::IndexSet(Index count) : words_(slice_count(count, 64)) {}

IndexSet::IndexSet(Index count, std::span<const Index> members) : IndexSet(count) {
  parallel_each(members.size(), [&](std::size_t i) { insert(members[i]); });
  number();
}

IndexSet::IndexSet(Index count, std::span<const EdgeBlock> ends_of) : IndexSet(count) {
  parallel_tasks(ends_of.size(), [&](std::size_t block) {
    for (const Edge edge : ends_of[block].edges) {
      insert(edge.source);
      insert(edge.target);
    }
  });
  number();
}

void IndexSet::number() {
  size_ = 0;
  for (Word& word : words_) {
    word.before = size_;
    size_ += std::popcount(word.bits);
  }
}

Array<Index> IndexSet::members() const {
  Array<Index> members(size_);
  parallel_each(words_.size(), [&](std::size_t i) {
    Index next = words_[i].before;
    for (std::uint64_t bits = words_[i].bits; bits != 0; bits &= bits - 1) {
      members[next++] = static_cast<Index>((i * 64) + std::countr_zero(bits));
    }
  });
  return members;
}

void IndexSet::renumber(std::span<EdgeBlock> blocks) const {
  const bool has_no_gap = size_ > 0 && contains(size_ - 1) && number_of(size_ - 1) == size_ - 1;
  if (has_no_gap) return;
  parallel_tasks(blocks.size(), [&](std::size_t block) {
    for (Edge& edge : blocks[block].edges) edge = {number_of(edge.source), number_of(edge.target)};
  });
}

}  // namespace gasket
