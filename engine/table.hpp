#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/engine/table/core.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

// A parameter server (Ho et al., 2013; Li et al., 2014). Each row has one worker as its master, and
// the others cache it.
//
//   Table<float> weights(cluster, {.rows = features, .staleness = 2});
//   for (const Batch& batch : my_batches) {
//     weights.pull(batch.keys, values);
//     weights.push(batch.keys, steps);
//     weights.clock();
//   }
//   weights.synchronize();
//
// With staleness s, a pull after t calls of `clock` sees all that any worker pushed in its first
// t - s clocks, and all that this worker has pushed. Making and destroying a table are collective.
// Any threads may pull and push at once, also while one calls `clock`. A thread of the table's own
// serves the other workers, whatever this one is doing. `clock`, `synchronize`, `save_in` and
// `own_keys` are in table/core.hpp.

namespace gasket {

using RowKey = std::uint64_t;

/// As a staleness: `clock` never waits.
inline constexpr std::optional<int> free_running;

/// What `--engine` and `--staleness` mean for a table.
inline std::optional<int> staleness_of(const RunOptions& options, Engine usual = Engine::ssp) {
  const Engine engine = options.engine.value_or(usual);
  if (engine == Engine::async) return free_running;
  return engine == Engine::sync ? 0 : options.staleness;
}

/// Says whether a row's summed updates go to its master at this clock. Otherwise they stay, and
/// grow, until it agrees or the table is synchronized; the staleness bound does not cover them.
template <class T>
using RowFilter = std::function<bool(std::span<const T> row, std::span<const T> update)>;

/// Holds an update back until one of its numbers reaches `least` in size.
template <class T>
RowFilter<T> at_least(T least) {
  return [least](std::span<const T> /*row*/, std::span<const T> update) {
    return !std::ranges::all_of(update, [&](T part) { return (part < 0 ? -part : part) < least; });
  };
}

template <class T>
struct TableOptions {
  /// If set, keys are below this, and every worker caches all rows in one array, which is fastest.
  /// Otherwise any key has a row, and a worker holds only its own and those that it has used.
  std::uint64_t rows = 0;
  std::size_t width = 1;  ///< the numbers in a row
  /// More numbers after those, which only the rule and `initial` see: AdaGrad's sums, say.
  std::size_t state_width = 0;
  std::size_t update_width = 0;      ///< the numbers in an update, if not `width`
  std::optional<int> staleness = 0;  ///< 0 is synchronous
  /// Fills a row and its state, which are otherwise zero. It gives the same on every worker.
  std::function<void(RowKey key, std::span<T> row)> initial{};
  RowFilter<T> filter{};
  /// With `rows`: this worker's threads push without taking turns (Recht et al., 2011), so two that
  /// change one number at the same instant may lose one of the changes.
  bool hogwild = false;
};

/// The usual rule.
struct AddUpdate {
  template <class T>
  void operator()(std::span<T> row, std::span<const T> update) const {
    for (std::size_t i = 0; i < update.size(); ++i) row[i] += update[i];
  }
};

namespace detail {

template <class T, class Rule>
UpdateCells update_cells(Rule rule, std::size_t cell_width, std::size_t update_width) {
  return [=](std::byte* cells, std::size_t stride, std::span<const Slot> slots,
             const std::byte* updates) {
    const auto loop = [&](auto width) {
      const T* update = reinterpret_cast<const T*>(updates);
      for (const Slot slot : slots) {
        rule(std::span(reinterpret_cast<T*>(cells + (slot * stride)), cell_width),
             std::span<const T>(update, width));
        update += width;
      }
    };
    update_width == 1 ? loop(std::integral_constant<std::size_t, 1>()) : loop(update_width);
  };
}

template <class T, class Rule>
TableSpec table_spec(TableOptions<T> options, Rule rule, bool sparse) {
  const std::size_t width = options.width;
  const std::size_t cell_width = width + options.state_width;
  const std::size_t update_width = options.update_width > 0 ? options.update_width : width;
  if (std::is_same_v<Rule, AddUpdate> && update_width > cell_width) {
    throw std::invalid_argument("updates that are wider than a table's rows need a rule");
  }
  TableSpec spec;
  spec.rows = options.rows;
  spec.sparse = sparse;
  spec.value_bytes = width * sizeof(T);
  spec.cell_bytes = cell_width * sizeof(T);
  spec.update_bytes = update_width * sizeof(T);
  spec.staleness = options.staleness;
  spec.hogwild = options.hogwild;
  spec.apply = update_cells<T>(std::move(rule), cell_width, update_width);
  spec.add = update_cells<T>(AddUpdate(), update_width, update_width);
  if (options.initial) {
    spec.initialise = [=, initial = std::move(options.initial)](RowKey key, std::byte* cell) {
      initial(key, {reinterpret_cast<T*>(cell), cell_width});
    };
  }
  if (options.filter) {
    spec.is_worth_sending = [=, filter = std::move(options.filter)](const std::byte* cell,
                                                                    const std::byte* update) {
      return filter({reinterpret_cast<const T*>(cell), width},
                    {reinterpret_cast<const T*>(update), update_width});
    };
  }
  return spec;
}

}  // namespace detail

/// Dense rows of numbers.
template <class T>
  requires std::is_arithmetic_v<T>
class Table : public detail::TableCore {
 public:
  /// `rule(std::span<T> row, std::span<const T> update)` changes a row and its state, and nothing
  /// else. A row's master runs it on each push of its own, and on the sum of what another worker
  /// pushed in one clock. That worker runs it on its cached row too, until the master's comes back.
  template <class Rule = AddUpdate>
  Table(Cluster& cluster, TableOptions<T> options, Rule rule = {})
      : TableCore(cluster, detail::table_spec(std::move(options), std::move(rule), false)) {}

  /// Copies the rows into `values`, one after the other. Keys may repeat, in any order.
  void pull(std::span<const RowKey> keys, std::span<T> values) {
    pull_rows(keys, std::as_writable_bytes(values));
  }

  /// Takes an update for each key, one after the other.
  void push(std::span<const RowKey> keys, std::span<const T> updates) {
    push_cells(keys, {}, std::as_bytes(updates));
  }

  // With `rows`, narrow keys are used as they lie, which is faster.
  void pull(std::span<const std::uint32_t> keys, std::span<T> values) {
    pull_rows(keys, std::as_writable_bytes(values));
  }
  void push(std::span<const std::uint32_t> keys, std::span<const T> updates) {
    push_rows(keys, std::as_bytes(updates));
  }
};

/// Rows that hold only the columns that have been pushed to. The rule, its state and the filter are
/// those of one column; `rows`, `width` and `initial` stay unset.
template <class T>
  requires std::is_arithmetic_v<T>
class SparseTable : public detail::TableCore {
 public:
  using Row = std::vector<std::pair<std::uint32_t, T>>;

  template <class Rule = AddUpdate>
  SparseTable(Cluster& cluster, TableOptions<T> options, Rule rule = {})
      : TableCore(cluster, checked(std::move(options), std::move(rule))) {}

  /// Each row's columns that are not zero, in order, with their values.
  std::vector<Row> pull(std::span<const RowKey> keys) {
    std::vector<Row> rows(keys.size());
    pull_cells(keys, [&](std::size_t row, std::uint32_t column, const std::byte* cell) {
      const T value = *reinterpret_cast<const T*>(cell);
      if (value != 0) rows[row].emplace_back(column, value);
    });
    return rows;
  }

  /// Update i goes to column `columns[i]` of row `keys[i]`.
  void push(std::span<const RowKey> keys, std::span<const std::uint32_t> columns,
            std::span<const T> updates) {
    push_cells(keys, columns, std::as_bytes(updates));
  }

 private:
  template <class Rule>
  static detail::TableSpec checked(TableOptions<T> options, Rule rule) {
    if (options.rows > 0 || options.width != 1 || options.initial) {
      throw std::invalid_argument("a sparse table takes no `rows`, `width` or `initial`");
    }
    return detail::table_spec(std::move(options), std::move(rule), true);
  }
};

}  // namespace gasket
