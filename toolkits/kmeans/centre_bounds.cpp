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

struct Pair {
  std::uint32_t row;  // in the slice
  std::uint32_t centre;
};

struct CentreScratch {
  std::array<std::uint32_t, most_slice_rows> doubtful;
  std::array<std::uint32_t, batch_rows> contested;
  std::array<std::uint32_t, batch_rows> unclear;
  // By row: the bits of the least distance above its centre, and those of the next distance.
  std::array<std::uint64_t, most_slice_rows> best;
  std::array<std::uint32_t, most_slice_rows> next;
  Array<Pair> pairs;
  Array<float> measured;
};

std::uint64_t key_of(float distance, std::uint32_t centre) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(distance)} << 32 | centre;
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
        most_rivals_(width_ * (features_ + 16) * 4 / (features_ + 60) / 5),
        travelled_(state.travelled.data()),
        values_(round.samples.dense_row(begin).data()),
        clusters_(&round.clusters[begin]),
        uppers_(&round.uppers[begin]),
        lowers_(&state.lowers[begin * width_]),
        leasts_(&state.leasts[begin]) {
    scratch.pairs.resize((batch_rows + 1) * width_);
    scratch.measured.resize((batch_rows + 1) * width_);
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
        const bool close = renew_least(i) <= uppers_[i];
        contested += close ? 1 : 0;
        simd::prefetch(values_ + (close ? i * features_ : 0), std::min<int>(features_, 64));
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

  static auto stored(Margins margins, auto distance, auto travelled) {
    return (margins.below(distance) + travelled) * rounded_down;
  }

  float renew_least(std::size_t row) {
    Bits least = Bits{} + infinite_bits;
    for (std::size_t first = 0; first < width_; first += block_width) {
      for (std::size_t lane = 0; lane < block_width; lane += lane_count) {
        least = lesser(least, std::bit_cast<Bits>(lowers_at(row, first + lane)));
      }
    }
    // Among bounds below 0 the bits are out of order, but any of those is as true as another.
    return leasts_[row] = std::bit_cast<float>(least_lane(least)[0]);
  }

  /// Of the first `count` pairs. Four go at once, as one alone would mostly wait for its own sum.
  const float* measure_pairs(std::size_t count) {
    Pair* const pairs = scratch_.pairs.data();
    float* const distances = scratch_.measured.data();
    const float* const centres = round_.centres.data();
    std::fill_n(pairs + count, 4, Pair());
    for (std::size_t first = 0; first < count; first += 4) {
      std::array<const float*, 4> from;
      std::array<const float*, 4> to;
      for (std::size_t i = 0; i < 4; ++i) {
        from[i] = values_ + (pairs[first + i].row * features_);
        to[i] = centres + (pairs[first + i].centre * features_);
      }
      const simd::Four squares = simd::sums(squared_parts(from, to, features_));
      std::memcpy(distances + first, &squares, sizeof squares);
    }
    std::fill_n(distances + count, lane_count, 0.0F);
    for (std::size_t first = 0; first < count; first += lane_count) {
      simd::store(distances + first, roots_of(simd::load(distances + first)));
    }
    computed_ += count;
    return distances;
  }

  /// Measures each row to its own centre, and then to the rivals that the bounds leave.
  void contest(std::span<const std::uint32_t> rows) {
    const Margins margins = margins_;
    Pair* const pairs = scratch_.pairs.data();
    std::uint64_t* const best = scratch_.best.data();
    std::uint32_t* const next = scratch_.next.data();
    for (std::size_t j = 0; j < rows.size(); ++j) pairs[j] = {rows[j], clusters_[rows[j]]};
    const float* distances = measure_pairs(rows.size());
    std::size_t rivals = 0;
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const std::uint32_t i = rows[j];
      const std::uint32_t own = clusters_[i];
      best[i] = key_of(distances[j], own);
      const std::size_t count = list_rivals(i, margins.above(distances[j]), pairs + rivals);
      // A row with too many counts as a tie.
      next[i] = count > most_rivals_ ? 0 : infinite_bits;
      rivals += count > most_rivals_ ? 0 : count;
      lowers_of(i)[own] = stored(margins, distances[j], travelled_[own]);
    }
    distances = measure_pairs(rivals);
    for (std::size_t j = 0; j < rivals; ++j) {
      const auto [i, centre] = pairs[j];
      lowers_of(i)[centre] = stored(margins, distances[j], travelled_[centre]);
      const std::uint64_t key = key_of(distances[j], centre);
      const std::uint64_t leader = best[i];
      next[i] = std::min(next[i], static_cast<std::uint32_t>(std::max(key, leader) >> 32));
      best[i] = std::min(key, leader);
    }
    // A near tie goes to the table, whose rounding is the one that counts.
    std::size_t unclear = 0;
    for (const std::uint32_t i : rows) {
      const auto centre = static_cast<std::uint32_t>(best[i]);
      const float upper =
          margins.above(std::bit_cast<float>(static_cast<std::uint32_t>(best[i] >> 32)));
      clusters_[i] = centre;
      uppers_[i] = upper;
      lowers_of(i)[centre] = infinite;
      scratch_.unclear[unclear] = i;
      unclear += margins.below(std::bit_cast<float>(next[i])) <= upper ? 1 : 0;
    }
    measure_whole(std::span(scratch_.unclear).first(unclear));
  }

  /// Returns their number, but stops listing once they are too many.
  std::size_t list_rivals(std::uint32_t row, float upper, Pair* rivals) const {
    std::size_t count = 0;
    for (std::uint32_t first = 0; first < width_; first += 64) {
      std::uint64_t marks = 0;
      for (std::size_t at = 0; at < 64 && first + at < width_; at += block_width) {
        for (std::size_t lane = 0; lane < block_width; lane += lane_count) {
          marks |= marks_of(lowers_at(row, first + at + lane) <= upper) << (at + lane);
        }
      }
      Pair* rival = rivals + count;
      count += std::popcount(marks);
      if (count > most_rivals_) break;
      // Writing a few too many spares most rows a mispredicted branch.
      do {
        for (int i = 0; i < 4; ++i, marks &= marks - 1)
          *rival++ = {row, first + std::countr_zero(marks)};
      } while (marks != 0);
    }
    return count;
  }

  void measure_whole(std::span<const std::uint32_t> rows) {
    round_.table.measure({round_.samples, begin_, rows}, scratch_.measured.data());
    computed_ += rows.size() * round_.table.group_size(0);
    const Margins margins = margins_;
    const float* squares = scratch_.measured.data();
    for (const std::uint32_t i : rows) {
      Bits least = Bits{} + infinite_bits;
      Bits places{};
      for (std::size_t centre = 0; centre < width_; centre += lane_count, squares += lane_count) {
        const Lanes some = simd::load(squares);
        simd::store(lowers_of(i) + centre,
                    stored(margins, roots_of(some), simd::load(travelled_ + centre)));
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
