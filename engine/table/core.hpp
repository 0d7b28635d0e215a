#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/engine/checkpoint/state.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

// The side of a table that is compiled once. It handles cells as bytes, and calls the typed code
// once per batch. A cell is a whole dense row, or one column of a sparse row.

namespace gasket::tables {
class Worker;
}

namespace gasket::detail {

/// Where a cell lies in this worker's memory.
using Slot = std::uint32_t;

/// For each i, changes the cell at `cells + slots[i] * stride` by the i-th of `updates`.
using UpdateCells = std::function<void(std::byte* cells, std::size_t stride,
                                       std::span<const Slot> slots, const std::byte* updates)>;

struct TableSpec {
  std::uint64_t rows = 0;
  bool sparse = false;
  std::size_t value_bytes = 0;
  std::size_t cell_bytes = 0;  ///< the value, and then the rule's state
  std::size_t update_bytes = 0;
  std::optional<int> staleness;
  bool hogwild = false;
  UpdateCells apply;
  UpdateCells add;  ///< sums updates
  std::function<void(std::uint64_t key, std::byte* cell)> initialise;
  std::function<bool(const std::byte* cell, const std::byte* update)> is_worth_sending;
};

/// Gets a cell's value, with the place of its row among the keys that were asked for.
using VisitCell = std::function<void(std::size_t row, std::uint32_t column, const std::byte*)>;

class TableCore {
 public:
  TableCore(Cluster& cluster, TableSpec spec);
  TableCore(const TableCore&) = delete;
  TableCore& operator=(const TableCore&) = delete;

  /// Ends this worker's current clock: sends its updates to their masters, and waits only while
  /// it is more than the staleness ahead of the slowest worker.
  void clock();

  /// The calls of `clock` so far, from 0 again in a job that has resumed.
  std::uint64_t clocks() const;

  /// Collective. Waits until every worker's updates are applied, those that the filter holds too,
  /// and every worker reads the same. Workers may come to it after different numbers of clocks:
  /// one that waits here holds up nobody's `clock`.
  void synchronize();

  /// Adds the table to what a `Checkpointer` saves and restores, on any number of workers. Saving
  /// synchronizes the table. Resume before the first push.
  void save_in(SavedState& state);

  /// Collective. Synchronizes, and returns in order the keys of the rows whose master is this
  /// worker. Without `TableOptions::rows`, those that any worker has used, if not empty.
  std::vector<std::uint64_t> own_keys();

  /// How long `clock` and first pulls have waited for other workers.
  double seconds_waited() const;

 protected:
  /// Collective: serves the other workers until they are done too.
  ~TableCore();

  void pull_rows(std::span<const std::uint64_t> keys, std::span<std::byte> values);
  void pull_rows(std::span<const std::uint32_t> keys, std::span<std::byte> values);
  void pull_cells(std::span<const std::uint64_t> keys, const VisitCell& visit);
  /// `columns` is empty for dense rows.
  void push_cells(std::span<const std::uint64_t> keys, std::span<const std::uint32_t> columns,
                  std::span<const std::byte> updates);
  void push_rows(std::span<const std::uint32_t> keys, std::span<const std::byte> updates);

 private:
  std::unique_ptr<tables::Worker> worker_;
};

}  // namespace gasket::detail
