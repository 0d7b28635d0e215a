#include <gasket/toolkits/kmeans/assigner.hpp>

#include <gasket/base/per_thread.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace gasket::clustering {
namespace {

std::size_t values_per_row(const Samples& samples) {
  return 1 + (samples.values.size() / std::max<std::size_t>(samples.rows, 1));
}

/// A dense row's sum is rounded once a feature, and its squares may underflow. A sparse row's sum
/// loses a share of the row's norm.
Margins margins_for(const Samples& samples) {
  PerThread<double> norms;
  parallel_slices(samples.sparse ? samples.rows : 0, 1024, [&](std::size_t row, std::size_t end) {
    double& most = norms.mine();
    for (; row < end; ++row) most = std::max(most, squared_norm(samples.sparse_row(row).values));
  });
  double largest = 0;
  norms.for_each([&](double norm) { largest = std::max(largest, norm); });
  const double terms = samples.feature_count() + 16.0;
  return {static_cast<float>(samples.sparse ? 0x1p-16 : std::min(terms * 0x1p-23, 0.99)),
          static_cast<float>(std::sqrt(terms * ((largest * 0x1p-47) + 0x1p-140)))};
}

}  // namespace

Assigner::Assigner(const Samples& samples, bool prune)
    : samples_(samples),
      prune_(prune),
      margins_(prune ? margins_for(samples) : Margins()),
      clusters_(samples.rows),
      uppers_(samples.rows) {}

/// Far more bounds than a row has values would cost more than they save.
void Assigner::lay_out(std::span<const float> centres) {
  const std::size_t features = samples_.feature_count();
  const bool by_centre =
      prune_ && !samples_.sparse && features >= 32 && centres.size() / features <= 2 * features;
  const std::size_t groups = std::clamp<std::size_t>(values_per_row(samples_), 8, 32);
  table_.emplace(centres, features, prune_ && !by_centre ? groups : 1);
  bounds_ = by_centre ? bounds_by_centre() : bounds_by_group();
}

std::vector<float> Assigner::drifts_to(std::span<const float> centres) const {
  const std::size_t features = samples_.feature_count();
  std::vector<float> drifts(centres_.size() / features);
  parallel_slices(drifts.size(), 1 + (light_grain / features), [&](std::size_t i, std::size_t end) {
    for (; i < end; ++i) {
      double squared = 0;
      for (std::size_t at = i * features; at < (i + 1) * features; ++at) {
        const double step = static_cast<double>(centres[at]) - centres_[at];
        squared += step * step;
      }
      drifts[i] = static_cast<float>(std::sqrt(squared) * (1 + margins_.share));
    }
  });
  return drifts;
}

std::uint64_t Assigner::assign(std::span<const float> centres) {
  table_ ? table_->move_to(centres) : lay_out(centres);
  const std::vector<float> drifts = drifts_to(centres);
  if (prune_) centres_.assign(centres.begin(), centres.end());
  const Round round = {samples_, centres, *table_, drifts, margins_, clusters_, uppers_};
  bounds_->start(round);
  // A slice stays in the cache while one group after another is measured.
  const std::size_t slice_rows = std::clamp<std::size_t>(
      (std::size_t{1} << 16) / values_per_row(samples_), 256, most_slice_rows);
  std::atomic<std::uint64_t> computed = 0;
  parallel_slices(samples_.rows, slice_rows, [&](std::size_t begin, std::size_t end) {
    computed += bounds_->assign(round, begin, end);
  });
  return computed;
}

}  // namespace gasket::clustering
