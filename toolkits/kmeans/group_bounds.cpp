// Ding, Zhao, Shen, Musuvathi and Mytkowicz, "Yinyang K-Means" (2015), without its local filter: a
// group of centres is measured whole, with vector instructions, or not at all.

#include <gasket/base/per_thread.hpp>
#include <gasket/toolkits/kmeans/bounds.hpp>
#include <gasket/toolkits/kmeans/vectors.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace gasket::clustering {
namespace {

struct GroupScratch {
  std::array<std::uint32_t, most_slice_rows> doubtful;
  std::array<std::uint32_t, most_slice_rows> listed;
  std::array<std::uint32_t, most_slice_rows> own_groups;
  std::array<float, most_slice_rows> least;
  std::array<Nearest, most_slice_rows> found;
  std::array<Nearest, most_slice_rows> best;
};

class GroupSlice {
 public:
  GroupSlice(const Round& round, std::span<const float> group_drifts, std::span<float> lowers,
             std::size_t begin, std::size_t end, GroupScratch& scratch)
      : round_(round),
        table_(round.table),
        group_drifts_(group_drifts),
        scratch_(scratch),
        margins_(round.margins),
        begin_(begin),
        count_(end - begin),
        clusters_(&round.clusters[begin]),
        uppers_(&round.uppers[begin]),
        lowers_(&lowers[begin * table_.group_count()]) {}

  void measure_all() {
    doubtful_ = std::span(scratch_.doubtful).first(count_);
    std::iota(doubtful_.begin(), doubtful_.end(), 0);
    std::fill_n(uppers_, count_, infinite);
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

  std::uint64_t computed() const { return computed_; }

 private:
  float* lowers_of(std::size_t group) const { return lowers_ + (group * count_); }

  void loosen_bounds() {
    float* const least = scratch_.least.data();
    std::fill_n(least, count_, infinite);
    for (std::size_t group = 0; group < table_.group_count(); ++group) {
      float* const lowers = lowers_of(group);
      const float drift = group_drifts_[group];
      for (std::size_t i = 0; i < count_; ++i) {
        const float lower = (lowers[i] - drift) * rounded_down;
        lowers[i] = lower;
        least[i] = lower < least[i] ? lower : least[i];
      }
    }
    const float* const drifts = round_.drifts.data();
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
    table_.find_nearest({round_.samples, begin_, rows}, group, scratch_.found.data());
    computed_ += rows.size() * table_.group_size(group);
    float* const lowers = lowers_of(group);
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::uint32_t i = rows[j];
      const float distance = std::sqrt(found[j].squared());
      lowers[i] = margins_.below(distance);
      uppers_[i] = std::min(uppers_[i], margins_.above(distance));
      // Choosing by index keeps out a branch that nothing could predict.
      const std::array<const Nearest*, 2> either = {&best[i], &found[j]};
      best[i] = *either[static_cast<std::size_t>(found[j].key < best[i].key)];
    }
  }

  void settle() {
    for (const std::uint32_t i : doubtful_) {
      const Nearest& best = scratch_.best[i];
      clusters_[i] = best.centre();
      lowers_of(table_.group_of(best.centre()))[i] = margins_.below(std::sqrt(best.runner_up));
    }
  }

  const Round& round_;
  const CentreTable& table_;
  std::span<const float> group_drifts_;
  GroupScratch& scratch_;
  Margins margins_;
  std::size_t begin_;
  std::size_t count_;
  std::uint32_t* clusters_;
  float* uppers_;
  float* lowers_;
  std::span<std::uint32_t> doubtful_;
  std::uint64_t computed_ = 0;
};

class GroupBounds final : public Bounds {
 public:
  void start(const Round& round) override {
    lowers_.resize(round.samples.rows * round.table.group_count());
    drifts_.assign(round.table.group_count(), 0);
    for (std::uint32_t centre = 0; centre < round.drifts.size(); ++centre) {
      float& most = drifts_[round.table.group_of(centre)];
      most = std::max(most, round.drifts[centre]);
    }
  }

  std::uint64_t assign(const Round& round, std::size_t begin, std::size_t end) override {
    GroupSlice slice(round, drifts_, lowers_, begin, end, scratch_.mine());
    round.drifts.empty() ? slice.measure_all() : slice.measure_doubtful();
    return slice.computed();
  }

 private:
  std::vector<float> drifts_;  // the largest in each group
  Array<float> lowers_;        // by slice, group and row
  PerThread<GroupScratch> scratch_;
};

}  // namespace

std::unique_ptr<Bounds> bounds_by_group() { return std::make_unique<GroupBounds>(); }

}  // namespace gasket::clustering
