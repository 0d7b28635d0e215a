#pragma once

#include <gasket/base/array.hpp>
#include <gasket/base/bytes.hpp>
#include <gasket/base/random.hpp>
#include <gasket/cluster/transport.hpp>
#include <gasket/engine/table/core.hpp>

#include <tsl/robin_map.h>

#include <bitset>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace gasket::tables {

using detail::Slot;
using detail::TableSpec;

/// Some cells, and an update or new contents for each.
struct Batch {
  std::vector<Slot> slots;
  const std::byte* numbers = nullptr;
};

/// One worker's cells: those that it is the master of, and its cache of the others. On several
/// workers, each is followed by the sum of its updates that have not been sent.
///
/// In a table with a fixed number of rows, a key is its slot. Otherwise slots are given out as keys
/// turn up, and differ from worker to worker.
class Cells {
 public:
  static constexpr Slot no_slot = std::numeric_limits<Slot>::max();

  /// Kept only where the number of rows is not fixed.
  struct Row {
    std::uint64_t key = 0;
    std::bitset<most_workers> readers;  ///< at its master: the workers that cache it
    Slot first = no_slot;
    bool is_readable = false;  ///< it is this worker's own, or has been fetched
  };

  Cells(const TableSpec& spec, int rank, int workers);

  bool is_fixed() const { return spec_.rows > 0; }
  std::size_t count() const { return bytes_.size() / stride_; }
  std::byte* cell(Slot slot) { return bytes_.data() + (slot * stride_); }
  std::byte* unsent(Slot slot) { return cell(slot) + spec_.cell_bytes; }

  int master_of_key(std::uint64_t key) const {
    return static_cast<int>(is_fixed() ? static_cast<Slot>(key) % workers_ : mix(key) % workers_);
  }
  int master_of(Slot slot) const { return master_of_key(key_of(slot)); }
  std::uint64_t key_of(Slot slot) const { return is_fixed() ? slot : row_at(slot).key; }
  std::uint32_t column_of(Slot slot) const { return is_fixed() ? 0 : places_[slot].column; }

  // These make what does not exist yet.
  Slot slot_of(std::uint64_t key, std::uint32_t column);
  Row& row_of(std::uint64_t key) { return rows_[row_number(key)]; }

  /// Null unless the row is readable here.
  const Row* readable_row(std::uint64_t key) const;
  const Row& row_at(Slot slot) const { return rows_[places_[slot].row]; }
  void append_slots(const Row& row, std::vector<Slot>& slots) const;
  /// Has all other masters' rows fetched again.
  void forget_fetches();

  void apply(std::span<const Slot> slots, const std::byte* updates);
  void add_to_unsent(std::span<const Slot> slots, const std::byte* updates);
  void copy_values(std::span<const Slot> slots, std::byte* values) const;
  void copy_unsent(std::span<const Slot> slots, std::byte* updates) const;
  void clear_unsent(std::span<const Slot> slots);
  void overwrite(const Batch& batch);

  /// Begins a batch that any worker can read. `width` bytes for each slot must follow.
  void write_addresses(std::span<const Slot> slots, Writer& writer) const;
  /// A batch of the cells' contents.
  void write_cells(std::span<const Slot> slots, Writer& writer) const;
  /// The batch's numbers stay where the reader has them.
  Batch read_batch(Reader& reader, std::size_t width);

 private:
  struct Place {
    std::uint32_t row = 0;
    std::uint32_t column = 0;
    Slot next = no_slot;  // in the row
  };
  struct Hash {
    // Not `mix(key)`, whose low bits are alike among one master's keys.
    std::size_t operator()(std::uint64_t key) const { return mix(~key); }
  };

  std::uint32_t row_number(std::uint64_t key);
  Slot add_cell(std::uint32_t row, std::uint32_t column);
  void copy_out(std::span<const Slot> slots, std::size_t offset, std::size_t size,
                std::byte* out) const;

  const TableSpec& spec_;
  int rank_;
  std::uint32_t workers_;
  std::size_t stride_;
  Array<std::byte> bytes_;
  std::vector<Row> rows_;
  std::vector<Place> places_;  // by slot
  tsl::robin_map<std::uint64_t, std::uint32_t, Hash> row_numbers_;
  tsl::robin_map<std::uint64_t, Slot, Hash> sparse_slots_;  // by row number and column
};

}  // namespace gasket::tables
