#pragma once

#include <gasket/engine/table/core.hpp>

#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace gasket::tables {

using detail::Slot;

/// A bit for each slot. It grows as slots are inserted.
class SlotSet {
 public:
  explicit SlotSet(std::size_t slots = 0) : words_((slots + 63) / 64) {}

  void insert(Slot slot) {
    if (slot / 64 >= words_.size()) words_.resize((slot / 64) + 1);
    words_[slot / 64] |= bit(slot);
  }

  /// For several threads at once, and slots that the set was made with.
  void insert_atomically(Slot slot) {
    const std::atomic_ref word(words_[slot / 64]);
    if ((word.load(std::memory_order_relaxed) & bit(slot)) != 0) return;
    word.fetch_or(bit(slot), std::memory_order_relaxed);
  }

  void insert_all(const SlotSet& other) {
    if (words_.size() < other.words_.size()) words_.resize(other.words_.size());
    for (std::size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  }

  bool contains(Slot slot) const {
    return slot / 64 < words_.size() && (words_[slot / 64] & bit(slot)) != 0;
  }

  void clear() { words_.assign(words_.size(), 0); }

  /// Empties the set into `visit`, in rising order. That may insert the slot again.
  template <class Visit>
  void drain(const Visit& visit) {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (words_[i] == 0) continue;
      for (std::uint64_t bits = std::exchange(words_[i], 0); bits != 0; bits &= bits - 1) {
        visit(static_cast<Slot>((i * 64) + std::countr_zero(bits)));
      }
    }
  }

 private:
  static std::uint64_t bit(Slot slot) { return std::uint64_t{1} << slot % 64; }

  std::vector<std::uint64_t> words_;
};

}  // namespace gasket::tables
