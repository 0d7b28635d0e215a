// Ding, Zhao, Shen, Musuvathi and Mytkowicz, "Yinyang K-Means" (2015), without its local filter: a
// group is measured whole, with vector instructions, or not at all. The bounds are widened by all
// that rounding can do, so a group is skipped only if measuring it would change nothing.

#include <gasket/toolkits/kmeans/assigner.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace gasket::clustering {
namespace {

constexpr float rounded_up = 1 + 0x1p-22F;
constexpr float rounded_down = 1 - 0x1p-22F;

std::size_t values_per_row(const Samples& samples) {
  return 1 + (samples.values.size() / std::max<std::size_t>(samples.rows, 1));
}

/// Squares underflow, and those of sparse rows lose a share of the row's norm.
float slack_for(const Samples& samples) {
  PerThread<double> norms;
  parallel_slices(samples.sparse ? samples.rows : 0, 1024, [&](std::size_t row, std::size_t end) {
    double& most = norms.mine();
    for (; row < end; ++row) most = std::max(most, squared_norm(samples.sparse_row(row).values));
  });
  double largest = 0;
  norms.for_each([&](double norm) { largest = std::max(largest, norm); });
  return static_cast<float>(
      std::sqrt((samples.feature_count() + 8.0) * ((largest * 0x1p-47) + 0x1p-140)));
}

}  // namespace

class Assigner::Slice {
 public:
  Slice(Assigner& owner, std::size_t begin, std::size_t end)
      : owner_(owner),
        table_(*owner.table_),
        scratch_(owner.scratch_.mine()),
        begin_(begin),
        count_(end - begin),
        clusters_(&owner.clusters_[begin]),
        uppers_(&owner.uppers_[begin]),
        lowers_(&owner.lowers_[begin * table_.group_count()]),
        above_(1 + owner.margin_),
        below_(std::max(1 - owner.margin_, 0x1p-20F)),
        slack_(owner.slack_) {
    const std::size_t room = owner.slice_rows_;
    scratch_.doubtful.resize(room);
    scratch_.listed.resize(room);
    scratch_.own_groups.resize(room);
    scratch_.least.resize(room);
    scratch_.found.resize(room);
    scratch_.best.resize(room);
  }

  void measure_all() {
    doubtful_ = std::span(scratch_.doubtful).first(count_);
    std::iota(doubtful_.begin(), doubtful_.end(), 0);
    std::fill_n(uppers_, count_, std::numeric_limits<float>::infinity());
    clear_best();
    for (std::size_t group = 0; group < table_.group_count(); ++group) measure(group, doubtful_);
    settle();
  }

  void measure_doubtful() {
    loosen_bounds();
    clear_best();
    std::uint32_t* const own = scratch_.own_groups.data();
    for (const std::uint32_t i : doubtful_) own[i] = table_.group_of(clusters_[i]);
    // A row's own group goes first, as that tightens the bound which the others have to beat.
    for (std::uint32_t group = 0; group < table_.group_count(); ++group) {
      measure(group, doubtful_where([&](std::uint32_t i) { return own[i] == group; }));
    }
    for (std::uint32_t group = 0; group < table_.group_count(); ++group) {
      const float* lowers = lowers_of(group);
      measure(group, doubtful_where([&](std::uint32_t i) {
                return static_cast<int>(own[i] != group) &
                       static_cast<int>(lowers[i] <= uppers_[i]);
              }));
    }
    settle();
  }

 private:
  float* lowers_of(std::size_t group) const { return lowers_ + (group * count_); }

  void loosen_bounds() {
    float* const least = scratch_.least.data();
    std::fill_n(least, count_, std::numeric_limits<float>::infinity());
    for (std::size_t group = 0; group < table_.group_count(); ++group) {
      float* const lowers = lowers_of(group);
      const float drift = owner_.group_drifts_[group];
      for (std::size_t i = 0; i < count_; ++i) {
        const float lower = (lowers[i] - drift) * rounded_down;
        lowers[i] = lower;
        least[i] = lower < least[i] ? lower : least[i];
      }
    }
    const float* const drifts = owner_.drifts_.data();
    std::uint32_t* const doubtful = scratch_.doubtful.data();
    std::size_t size = 0;
    for (std::uint32_t i = 0; i < count_; ++i) {
      const float upper = (uppers_[i] + drifts[clusters_[i]]) * rounded_up;
      uppers_[i] = upper;
      doubtful[size] = i;
      size += least[i] <= upper ? 1 : 0;
    }
    doubtful_ = {doubtful, size};
  }

  template <class Test>
  std::span<const std::uint32_t> doubtful_where(const Test& test) {
    std::uint32_t* const listed = scratch_.listed.data();
    std::size_t size = 0;
    for (const std::uint32_t i : doubtful_) {
      listed[size] = i;
      size += static_cast<std::size_t>(test(i));
    }
    return {listed, size};
  }

  void clear_best() {
    for (const std::uint32_t i : doubtful_) scratch_.best[i].key = ~std::uint64_t{0};
  }

  void measure(std::size_t group, std::span<const std::uint32_t> rows) {
    const Nearest* const found = scratch_.found.data();
    Nearest* const best = scratch_.best.data();
    table_.find_nearest({owner_.samples_, begin_, rows}, group, scratch_.found.data());
    computed_ += rows.size() * table_.group_size(group);
    float* const lowers = lowers_of(group);
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::uint32_t i = rows[j];
      const float distance = std::sqrt(found[j].squared());
      lowers[i] = (distance * below_) - slack_;
      uppers_[i] = std::min(uppers_[i], (distance * above_) + slack_);
      // Choosing by index keeps out a branch that nothing could predict.
      const std::array<const Nearest*, 2> either = {&best[i], &found[j]};
      best[i] = *either[static_cast<std::size_t>(found[j].key < best[i].key)];
    }
  }

  void settle() {
    for (const std::uint32_t i : doubtful_) {
      const Nearest& best = scratch_.best[i];
      clusters_[i] = best.centre();
      lowers_of(table_.group_of(best.centre()))[i] = (std::sqrt(best.runner_up) * below_) - slack_;
    }
    owner_.computed_ += computed_;
  }

  Assigner& owner_;
  const CentreTable& table_;
  Scratch& scratch_;
  std::size_t begin_;
  std::size_t count_;
  std::uint32_t* clusters_;
  float* uppers_;
  float* lowers_;
  float above_;
  float below_;
  float slack_;
  std::span<std::uint32_t> doubtful_;
  std::uint64_t computed_ = 0;
};

Assigner::Assigner(const Samples& samples, bool prune)
    : samples_(samples),
      prune_(prune),
      // A slice stays in the cache while one group after another is measured.
      slice_rows_(
          std::clamp<std::size_t>((std::size_t{1} << 16) / values_per_row(samples), 256, 2048)),
      margin_((static_cast<float>(samples.feature_count()) + 16) * 0x1p-23F),
      slack_(prune ? slack_for(samples) : 0),
      clusters_(samples.rows),
      uppers_(samples.rows) {
  if (samples.sparse) margin_ = 0x1p-16F;
}

void Assigner::note_drifts(std::span<const float> centres) {
  const std::size_t features = samples_.feature_count();
  drifts_.resize(centres.size() / features);
  parallel_slices(drifts_.size(), 1 + (light_grain / features),
                  [&](std::size_t i, std::size_t end) {
                    for (; i < end; ++i) {
                      double squared = 0;
                      for (std::size_t at = i * features; at < (i + 1) * features; ++at) {
                        const double step = static_cast<double>(centres[at]) - centres_[at];
                        squared += step * step;
                      }
                      drifts_[i] = static_cast<float>(std::sqrt(squared) * (1 + margin_));
                    }
                  });
  group_drifts_.assign(table_->group_count(), 0);
  for (std::uint32_t centre = 0; centre < drifts_.size(); ++centre) {
    float& most = group_drifts_[table_->group_of(centre)];
    most = std::max(most, drifts_[centre]);
  }
}

void Assigner::assign(std::span<const float> centres) {
  const bool bounded = prune_ && table_;
  if (bounded) note_drifts(centres);
  if (table_) {
    table_->move_to(centres);
  } else {
    // More bounds than a row has values would cost more than they save.
    const std::size_t groups =
        prune_ ? std::clamp<std::size_t>(values_per_row(samples_), 8, 32) : 1;
    table_.emplace(centres, samples_.feature_count(), groups);
    lowers_.resize(samples_.rows * table_->group_count());
  }
  if (prune_) centres_.assign(centres.begin(), centres.end());
  parallel_slices(samples_.rows, slice_rows_, [&](std::size_t begin, std::size_t end) {
    Slice slice(*this, begin, end);
    bounded ? slice.measure_doubtful() : slice.measure_all();
  });
}

}  // namespace gasket::clustering
