// Elkan, "Using the Triangle Inequality to Accelerate k-Means" (2003), behind Hamerly's one bound
// for all other centres. A lower bound is stored plus all that its centre had travelled by then, so
// it need not be written when the centre moves on.

#include <gasket/base/per_thread.hpp>
#include <gasket/toolkits/kmeans/bounds.hpp>
#include <gasket/toolkits/kmeans/vectors.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace gasket::clustering {
namespace {

/// Rows go through all steps so many at a time, to stay in the nearest cache.
constexpr std::size_t batch_rows = 64;

struct CentreState {
  std::size_t width = 0;         // the centres, in whole blocks
  std::vector<float> travelled;  // by each centre, over all rounds
  float largest_drift = 0;
  Array<float> lowers;  // by row and centre; infinite for the row's own
  Array<float> leasts;  // by row, and up to date
};

struct CentreScratch {
  struct Rival {
    std::uint32_t place;  // in the batch
    std::uint32_t centre;
  };

  std::array<std::uint32_t, most_slice_rows> doubtful;
  std::array<std::uint32_t, batch_rows> contested;
  std::array<std::uint32_t, batch_rows> unclear;
  std::array<Nearest, batch_rows> best;
  Array<Rival> rivals;
  Array<float> squares;
};

std::uint64_t key_of(float square, std::uint32_t centre) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(square)} << 32 | centre;
}

class CentreSlice {
 public:
  CentreSlice(const Round& round, CentreState& state, std::size_t begin, CentreScratch& scratch)
      : round_(round),
        scratch_(scratch),
        margins_(round.margins),
        begin_(begin),
        features_(round.samples.feature_count()),
        width_(state.width),
        // By the cycles that one distance takes alone, and in a block.
        most_rivals_(width_ * (features_ + 16) * 4 / (features_ + 100) / 5),
        travelled_(state.travelled.data()),
        values_(round.samples.dense_row(begin).data()),
        clusters_(&round.clusters[begin]),
        uppers_(&round.uppers[begin]),
        lowers_(&state.lowers[begin * width_]),
        leasts_(&state.leasts[begin]) {
    scratch.rivals.resize(batch_rows * width_);
    scratch.squares.resize(batch_rows * width_);
  }

  void measure_all(std::size_t count) {
    const auto rows = std::span(scratch_.doubtful).first(count);
    std::iota(rows.begin(), rows.end(), 0);
    for (std::size_t i = 0; i < count; i += batch_rows) {
      measure_whole(rows.subspan(i, std::min(batch_rows, count - i)));
    }
  }

  void measure_doubtful(std::size_t count, float largest_drift) {
    std::uint32_t* const doubtful = scratch_.doubtful.data();
    const float* const drifts = round_.drifts.data();
    std::size_t size = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const float upper = uppers_[i] = (uppers_[i] + drifts[clusters_[i]]) * rounded_up;
      const float least = leasts_[i] = (leasts_[i] - largest_drift) * rounded_down;
      doubtful[size] = i;
      size += least <= upper ? 1 : 0;
    }
    for (std::size_t next = 0; next < size;) {
      std::size_t contested = 0;
      for (; next < size && contested < batch_rows; ++next) {
        const std::uint32_t i = doubtful[next];
        simd::prefetch(lowers_of(doubtful[std::min(next + 6, size - 1)]),
                       std::min<int>(width_, 128));
        scratch_.contested[contested] = i;
        contested += renew_least(i) <= uppers_[i] ? 1 : 0;
      }
      contest(std::span(scratch_.contested).first(contested));
    }
  }

  std::uint64_t computed() const { return computed_; }

 private:
  float* lowers_of(std::size_t row) const { return lowers_ + (row * width_); }

  Lanes lowers_at(std::size_t row, std::size_t centre) const {
    return simd::load(lowers_of(row) + centre) - simd::load(travelled_ + centre);
  }

  auto stored(auto distance, auto travelled) const {
    return (margins_.below(distance) + travelled) * rounded_down;
  }

  float renew_least(std::size_t row) {
    Bits least = Bits{} + infinite_bits;
    for (std::size_t centre = 0; centre < width_; centre += lane_count) {
      least = lesser(least, std::bit_cast<Bits>(lowers_at(row, centre)));
    }
    // Among bounds below 0 the bits are out of order, but any of those is as true as another.
    return leasts_[row] = std::bit_cast<float>(least_lane(least)[0]);
  }

  float square_to(std::size_t row, std::size_t centre) const {
    return squared_distance({values_ + (row * features_), features_},
                            {&round_.centres[centre * features_], features_});
  }

  /// Measures each row to its own centre, and then to the rivals that the bounds leave.
  void contest(std::span<const std::uint32_t> rows) {
    Nearest* const best = scratch_.best.data();
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::uint32_t i = rows[j];
      simd::prefetch(values_ + (rows[std::min(j + 6, rows.size() - 1)] * features_),
                     std::min<int>(features_, 128));
      const float square = square_to(i, clusters_[i]);
      best[j] = {key_of(square, clusters_[i]), infinite};
      uppers_[i] = margins_.above(std::sqrt(square));
    }
    const auto rivals = list_rivals(rows);
    computed_ += rows.size() + rivals.size();
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::uint32_t own = clusters_[rows[j]];
      lowers_of(rows[j])[own] = stored(std::sqrt(best[j].squared()), travelled_[own]);
    }
    for (const auto [j, centre] : rivals) {
      const float square = square_to(rows[j], centre);
      lowers_of(rows[j])[centre] = stored(std::sqrt(square), travelled_[centre]);
      const std::uint64_t key = key_of(square, centre);
      const auto loser = static_cast<std::uint32_t>(std::max(key, best[j].key) >> 32);
      best[j] = {
          std::min(key, best[j].key),
          std::bit_cast<float>(std::min(loser, std::bit_cast<std::uint32_t>(best[j].runner_up)))};
    }
    // A near tie goes to the table, whose rounding is the one that counts.
    std::size_t unclear = 0;
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::uint32_t i = rows[j];
      clusters_[i] = best[j].centre();
      uppers_[i] = margins_.above(std::sqrt(best[j].squared()));
      lowers_of(i)[clusters_[i]] = infinite;
      scratch_.unclear[unclear] = i;
      unclear += margins_.below(std::sqrt(best[j].runner_up)) <= uppers_[i] ? 1 : 0;
    }
    measure_whole(std::span(scratch_.unclear).first(unclear));
  }

  /// A row with too many gets none, and is marked as a tie instead.
  std::span<const CentreScratch::Rival> list_rivals(std::span<const std::uint32_t> rows) {
    CentreScratch::Rival* const rivals = scratch_.rivals.data();
    std::size_t size = 0;
    for (std::uint32_t j = 0; j < rows.size(); ++j) {
      const std::size_t before = size;
      const float upper = uppers_[rows[j]];
      for (std::uint32_t first = 0; first < width_; first += 64) {
        std::uint64_t marks = 0;
        for (std::size_t at = 0; at < 64 && first + at < width_; at += lane_count) {
          marks |= marks_of(lowers_at(rows[j], first + at) <= upper) << at;
        }
        if (size - before + std::popcount(marks) > most_rivals_) {
          size = before;
          scratch_.best[j].runner_up = 0;
          break;
        }
        for (; marks != 0; marks &= marks - 1)
          rivals[size++] = {j, first + std::countr_zero(marks)};
      }
    }
    return {rivals, size};
  }

  void measure_whole(std::span<const std::uint32_t> rows) {
    round_.table.measure({round_.samples, begin_, rows}, scratch_.squares.data());
    computed_ += rows.size() * round_.table.group_size(0);
    const float* squares = scratch_.squares.data();
    for (const std::uint32_t i : rows) {
      Bits least = Bits{} + infinite_bits;
      Bits places{};
      for (std::size_t centre = 0; centre < width_; centre += lane_count, squares += lane_count) {
        const Lanes some = simd::load(squares);
        simd::store(lowers_of(i) + centre, stored(roots_of(some), simd::load(travelled_ + centre)));
        places =
            std::bit_cast<Bits>(some) < least ? lane_numbers + static_cast<int>(centre) : places;
        least = lesser(least, std::bit_cast<Bits>(some));
      }
      const Bits nearest = least_lane(least);
      clusters_[i] = least_lane(least == nearest ? places : Bits{} + infinite_bits)[0];
      uppers_[i] = margins_.above(std::sqrt(std::bit_cast<float>(nearest[0])));
      lowers_of(i)[clusters_[i]] = infinite;
      leasts_[i] = 0;
    }
  }

  const Round& round_;
  CentreScratch& scratch_;
  Margins margins_;
  std::size_t begin_;
  std::size_t features_;
  std::size_t width_;
  std::size_t most_rivals_;
  const float* travelled_;
  const float* values_;
  std::uint32_t* clusters_;
  float* uppers_;
  float* lowers_;
  float* leasts_;
  std::uint64_t computed_ = 0;
};

class CentreBounds final : public Bounds {
 public:
  void start(const Round& round) override {
    state_.width = slice_count(round.table.group_size(0), block_width) * block_width;
    state_.travelled.resize(state_.width);
    state_.lowers.resize(round.samples.rows * state_.width);
    state_.leasts.resize(round.samples.rows);
    state_.largest_drift = 0;
    for (std::size_t centre = 0; centre < round.drifts.size(); ++centre) {
      state_.travelled[centre] = (state_.travelled[centre] + round.drifts[centre]) * rounded_up;
      state_.largest_drift = std::max(state_.largest_drift, round.drifts[centre]);
    }
  }

  std::uint64_t assign(const Round& round, std::size_t begin, std::size_t end) override {
    CentreSlice slice(round, state_, begin, scratch_.mine());
    round.drifts.empty() ? slice.measure_all(end - begin)
                         : slice.measure_doubtful(end - begin, state_.largest_drift);
    return slice.computed();
  }

 private:
  CentreState state_;
  PerThread<CentreScratch> scratch_;
};

}  // namespace

std::unique_ptr<Bounds> bounds_by_centre() { return std::make_unique<CentreBounds>(); }

}  // namespace gasket::clustering
