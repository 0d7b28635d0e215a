#pragma once

#include <gasket/engine/table/core.hpp>

#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace gasket::tables {

using detail::Slot;

/// A bit for each slot, and one for each word of those that is in use, so that a clock which
/// touches few rows of a large table costs little. It grows as slots are inserted.
class SlotSet {
 public:
  explicit SlotSet(std::size_t slots = 0) { make_room_for(slots); }

  void insert(Slot slot) { insert_word(slot / 64, bit(slot)); }

  /// For several threads at once, and slots that the set was made with.
  void insert_atomically(Slot slot) {
    set_atomically(words_[slot / 64], bit(slot));
    set_atomically(used_[slot / 64 / 64], bit(slot / 64));
  }

  void insert_all(const SlotSet& other) {
    for (std::size_t i = 0; i < other.used_.size(); ++i) {
      for_each_bit(other.used_[i], i, [&](Slot word) { insert_word(word, other.words_[word]); });
    }
  }

  bool contains(Slot slot) const {
    return slot / 64 < words_.size() && (words_[slot / 64] & bit(slot)) != 0;
  }

  void clear() {
    drain_words([](Slot /*word*/, std::uint64_t /*bits*/) {});
  }

  /// Empties the set into `visit`, in rising order. That may insert the slot again.
  template <class Visit>
  void drain(const Visit& visit) {
    drain_words([&](Slot word, std::uint64_t bits) { for_each_bit(bits, word, visit); });
  }

 private:
  static std::uint64_t bit(Slot number) { return std::uint64_t{1} << number % 64; }

  static void set_atomically(std::uint64_t& word, std::uint64_t bits) {
    const std::atomic_ref shared(word);
    if ((shared.load(std::memory_order_relaxed) & bits) != 0) return;
    shared.fetch_or(bits, std::memory_order_relaxed);
  }

  template <class Visit>
  static void for_each_bit(std::uint64_t bits, std::size_t word, const Visit& visit) {
    for (; bits != 0; bits &= bits - 1) {
      visit(static_cast<Slot>((word * 64) + std::countr_zero(bits)));
    }
  }

  template <class Visit>
  void drain_words(const Visit& visit) {
    for (std::size_t i = 0; i < used_.size(); ++i) {
      for_each_bit(std::exchange(used_[i], 0), i,
                   [&](Slot word) { visit(word, std::exchange(words_[word], 0)); });
    }
  }

  void make_room_for(std::size_t slot) {
    used_.resize((slot / 64 / 64) + 1);
    words_.resize(used_.size() * 64);
  }

  void insert_word(Slot word, std::uint64_t bits) {
    if (word >= words_.size()) make_room_for(std::size_t{word} * 64);
    words_[word] |= bits;
    used_[word / 64] |= bit(word);
  }

  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> used_;
};

}  // namespace gasket::tables
