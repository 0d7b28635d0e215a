#pragma once

#include <gasket/toolkits/samples.hpp>

#include <cstdint>
#include <span>
#include <vector>

// Sums that are exact, and so do not depend on who adds what in which order.

namespace gasket::clustering {

/// Collective. Of all workers' `squares`, which are 0 or more, rounded only at the end.
double exact_sum(Cluster& cluster, std::span<const float> squares);

/// Collective. Each feature's largest magnitude.
std::vector<float> largest_values(Cluster& cluster, const Samples& samples);

/// The sum of each cluster's rows over all workers, kept up by moving the rows that change.
class ClusterSums {
 public:
  ClusterSums(Cluster& cluster, const Samples& samples, std::span<const float> largest,
              std::size_t cluster_count);

  /// Collective. `clusters` are those of this worker's rows now.
  void update(std::span<const std::uint32_t> clusters);

  std::uint64_t size(std::size_t cluster) const {
    return static_cast<std::uint64_t>(totals_[(cluster * stride_) + (2 * features_)]);
  }
  /// Of a cluster that is not empty.
  void put_mean(std::size_t cluster, std::span<float> mean) const;
  std::vector<float> mean_of_all() const;

 private:
  void move_rows(std::size_t begin, std::size_t end, std::span<const std::uint32_t> clusters,
                 std::size_t part, double* changes) const;
  void add_row(std::size_t row, double sign, double* sums) const;

  Cluster& cluster_;
  const Samples& samples_;
  std::size_t features_;
  std::size_t stride_;            // a cluster's high parts, its low parts, and its size
  std::vector<double> rounders_;  // of each feature's high part
  double low_scale_;              // makes those of the low parts
  Array<std::uint32_t> counted_;  // the cluster that each row is summed in
  Array<double> totals_;
  // Small tables of changes exist once a thread. A large one is shared, cluster by cluster.
  std::vector<Array<double>> changes_;
  std::size_t parts_;
};

}  // namespace gasket::clustering
