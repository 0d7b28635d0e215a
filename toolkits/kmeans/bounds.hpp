#pragma once

#include <gasket/toolkits/kmeans/centre_table.hpp>

#include <memory>

// By the triangle inequality, a distance changes by no more than its centre has moved. So each row
// keeps an upper bound on the distance to its own centre and lower bounds on those to others, and
// is measured only where they meet. The bounds are widened by all that rounding can do, so skipping
// a distance never changes a result.

namespace gasket::clustering {

inline constexpr std::size_t most_slice_rows = 2048;

/// Factors that undo the rounding of one addition.
inline constexpr float rounded_up = 1 + 0x1p-22F;
inline constexpr float rounded_down = 1 - 0x1p-22F;

/// Makes bounds of a computed distance, which hold however else it is computed.
struct Margins {
  float share;
  float slack;

  auto above(auto distance) const { return (distance * (1 + share)) + slack; }
  auto below(auto distance) const { return (distance * (1 - share)) - slack; }
};

struct Round {
  const Samples& samples;
  std::span<const float> centres;
  const CentreTable& table;
  std::span<const float> drifts;  ///< of each centre since the last round; empty in the first
  Margins margins;
  std::span<std::uint32_t> clusters;
  std::span<float> uppers;
};

/// The lower bounds.
class Bounds {
 public:
  virtual ~Bounds() = default;

  virtual void start(const Round& round) = 0;
  /// Brings a slice's clusters and bounds up to date, and returns how many distances that took.
  /// Slices are the same in every round.
  virtual std::uint64_t assign(const Round& round, std::size_t begin, std::size_t end) = 0;
};

/// One for each row and each group of the table.
std::unique_ptr<Bounds> bounds_by_group();

/// One for each row and each centre. The rows are dense, and the table has one group.
std::unique_ptr<Bounds> bounds_by_centre();

}  // namespace gasket::clustering
