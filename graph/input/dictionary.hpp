#pragma once

#include <gasket/graph/ids.hpp>
#include <gasket/graph/input/id_batch.hpp>

#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace gasket::input {

/// Gives each distinct id a key, in no fixed order. One table serves all threads, so that its size
/// does not grow with their number.
class Dictionary {
 public:
  explicit Dictionary(IdKind kind);

  /// Finds or adds the first `count` ids of `batch`. Thread-safe.
  void look_up(const IdBatch& batch, std::size_t count, Index* keys);

  struct Sorted {
    Ids ids;
    Array<Index> places;  ///< of each key in `ids`
  };
  /// Empties the dictionary.
  Sorted take_sorted();

 private:
  struct Slot {
    std::uint64_t word;  // as in IdBatch, but a long name's is an address
    std::uint32_t tag;
    Index state;  // empty, busy, or the key plus one
  };

  bool has_room() const;
  void grow();
  std::size_t home(std::uint64_t word, std::uint32_t tag) const;
  Index find_or_add(const IdBatch& batch, std::size_t i, std::size_t place);
  Index fill(Slot& slot, const IdBatch& batch, std::size_t i);

  IdKind kind_;
  std::size_t headroom_;     // what all threads together may add after one look at the size
  std::shared_mutex table_;  // shared for a batch, exclusive to grow
  Array<Slot> slots_;
  int shift_ = 0;
  alignas(64) std::atomic<std::uint64_t> size_ = 0;
  std::mutex storing_;
  std::vector<Array<char>> long_names_;
};

}  // namespace gasket::input
