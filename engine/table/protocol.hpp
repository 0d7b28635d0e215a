#pragma once

#include <cstdint>
#include <limits>
#include <optional>

// At each clock a worker sends every master one `updates` message. The master answers with the
// cells that have changed since its last answer, as soon as it has all that the worker needs for
// its next clock. So a worker hears from a master at most once a clock, and waits for no answer if
// an earlier one was fresh enough.

namespace gasket::tables {

/// How many clocks a worker has ended since the table was last synchronized.
using Clock = std::int64_t;

/// The clock of a worker that waits for all others, and so holds up none.
inline constexpr Clock final_clock = std::numeric_limits<Clock>::max();

/// The clock that all workers must have reached before one goes on from `clock`.
constexpr Clock clock_needed(Clock clock, std::optional<int> staleness) {
  if (clock == final_clock) return final_clock;
  return staleness ? clock - *staleness : 0;
}

struct Header {
  enum class Kind : std::uint64_t {  // NOLINT(performance-enum-size): leaves no padding
    updates,                         ///< then a batch of summed updates
    closing,                         ///< the last of those
    changes,                         ///< then a batch of cells
    request,                         ///< then keys, whose rows the sender wants from now on
    rows,                            ///< then a batch of those rows' cells
    failure,                         ///< then the text of an exception
  };

  Kind kind = Kind::updates;
  /// With updates, the sender's. With changes, the slowest worker's, all of whose updates are in.
  Clock clock = 0;
  /// With cells, how many of the receiver's batches they include.
  std::uint64_t applied = 0;
};

}  // namespace gasket::tables
