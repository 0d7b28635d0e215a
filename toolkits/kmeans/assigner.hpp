#pragma once

#include <gasket/base/per_thread.hpp>
#include <gasket/toolkits/kmeans/centre_table.hpp>

#include <atomic>
#include <optional>

namespace gasket::clustering {

/// Keeps each of a worker's rows with its nearest centre while the centres move.
class Assigner {
 public:
  Assigner(const Samples& samples, bool prune);

  /// The next centres have nothing to do with the last.
  void forget() { table_.reset(); }

  void assign(std::span<const float> centres);

  std::span<const std::uint32_t> clusters() const { return clusters_; }
  /// Distances from a row to a centre, so far.
  std::uint64_t computed() const { return computed_; }

 private:
  class Slice;
  /// For one slice of rows.
  struct Scratch {
    Array<std::uint32_t> doubtful;
    Array<std::uint32_t> listed;
    Array<std::uint32_t> own_groups;
    Array<float> least;
    Array<Nearest> found;
    Array<Nearest> best;
  };

  void note_drifts(std::span<const float> centres);

  const Samples& samples_;
  bool prune_;
  std::size_t slice_rows_;
  // A computed distance lies within this share of the true one, give or take the slack.
  float margin_;
  float slack_;

  std::optional<CentreTable> table_;
  Array<float> centres_;
  std::vector<float> drifts_;
  std::vector<float> group_drifts_;

  Array<std::uint32_t> clusters_;
  Array<float> uppers_;  // no less than the distance to the row's centre
  Array<float> lowers_;  // no more than that to any other in a group; by slice, group and row
  PerThread<Scratch> scratch_;
  std::atomic<std::uint64_t> computed_ = 0;
};

}  // namespace gasket::clustering
