#pragma once

#include <gasket/toolkits/kmeans/bounds.hpp>

#include <optional>

namespace gasket::clustering {

/// Keeps each of a worker's rows with its nearest centre while the centres move.
class Assigner {
 public:
  Assigner(const Samples& samples, bool prune);

  /// Returns how many distances from a row to a centre it has computed.
  std::uint64_t assign(std::span<const float> centres);

  std::span<const std::uint32_t> clusters() const { return clusters_; }

 private:
  void lay_out(std::span<const float> centres);
  std::vector<float> drifts_to(std::span<const float> centres) const;

  const Samples& samples_;
  bool prune_;
  Margins margins_;
  std::optional<CentreTable> table_;
  std::unique_ptr<Bounds> bounds_;
  Array<float> centres_;  // of the last round, if that left bounds
  Array<std::uint32_t> clusters_;
  Array<float> uppers_;
};

}  // namespace gasket::clustering
