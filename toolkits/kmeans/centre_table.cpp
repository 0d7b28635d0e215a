// Dense rows sum squared differences. The usual |x|² - 2x·c + |c|² saves a subtraction, but in
// floats it loses rows that lie far from the origin. Sparse rows need that form, and use doubles.

#include <gasket/toolkits/kmeans/centre_table.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/toolkits/kmeans/vectors.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace gasket::clustering {
namespace {

constexpr int block_vectors = block_width / lane_count;
using Squares = std::array<Lanes, block_vectors>;
/// Dense rows go so many at a time, which makes eight independent sums.
constexpr std::size_t height = 8 / block_vectors;

/// The two least squares that each lane has seen.
struct Leaders {
  Bits first;
  Bits second;
  Bits place;

  void clear() {
    first = second = Bits{} + infinite_bits;
    place = Bits{};
  }

  void add(const Squares& squares, std::size_t block) {
#pragma GCC unroll 4
    for (int v = 0; v < block_vectors; ++v) {
      const auto bits = std::bit_cast<Bits>(squares[v]);
      const Bits places = lane_numbers + static_cast<int>((block * block_width) + (v * lane_count));
      second = lesser(second, greater(first, bits));
      place = bits < first ? places : place;
      first = lesser(first, bits);
    }
  }

  Nearest nearest(const std::uint32_t* order) const {
    const Bits least = least_lane(first);
    const Bits chosen = least_lane(first == least ? place : Bits{} + infinite_bits);
    const Bits next = least_lane(place == chosen && first == least ? second : first);
    return {static_cast<std::uint64_t>(least[0]) << 32 | order[chosen[0]],
            std::bit_cast<float>(next[0])};
  }
};

[[gnu::always_inline]] inline std::array<Squares, height> dense_squares(
    const std::array<const float*, height>& rows, std::size_t feature_count, const float* block,
    const float* gaps) {
  std::array<Squares, height> sums;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < height * block_vectors; ++i) {
    sums[i / block_vectors][i % block_vectors] =
        simd::load(gaps + (i % block_vectors * lane_count));
  }
  for (std::size_t feature = 0; feature < feature_count; ++feature, block += block_width) {
#pragma GCC unroll 4
    for (std::size_t r = 0; r < height; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < block_vectors; ++v) {
        const Lanes difference = simd::load(block + (v * lane_count)) - rows[r][feature];
        sums[r][v] += difference * difference;
      }
    }
  }
  return sums;
}

/// Products of floats are exact in doubles, so a row that is a centre comes out as 0.
[[gnu::always_inline]] inline Squares sparse_squares(SparseRow row, const float* block,
                                                     const double* norms) {
  constexpr int half = lane_count / 2;
  std::array<Doubles, block_width / half> dots{};
  double norm = 0;
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    const double value = row.values[i];
    const float* centres = block + (row.features[i] * block_width);
    norm += value * value;
#pragma GCC unroll 8
    for (std::size_t v = 0; v < dots.size(); ++v) {
      HalfLanes floats;
      std::memcpy(&floats, centres + (v * half), sizeof floats);
      dots[v] += value * widened(floats);
    }
  }
  std::array<HalfLanes, block_width / half> halves;
#pragma GCC unroll 8
  for (std::size_t v = 0; v < dots.size(); ++v) {
    Doubles squares;
    std::memcpy(&squares, norms + (v * half), sizeof squares);
    squares = (norm + squares) - (2 * dots[v]);
    halves[v] = __builtin_convertvector(squares > 0 ? squares : 0, HalfLanes);
  }
  return std::bit_cast<Squares>(halves);
}

/// Puts near centres side by side, by halving along the line between two that lie far apart.
void arrange(std::span<std::uint32_t> order, std::span<const float> centres, std::size_t features,
             std::size_t group_width) {
  if (order.size() <= group_width) return static_cast<void>(std::ranges::sort(order));
  const auto distances_from = [&](std::uint32_t from) {
    std::vector<std::pair<double, std::uint32_t>> distances(order.size());
    parallel_slices(
        order.size(), 1 + (light_grain / features), [&](std::size_t i, std::size_t end) {
          for (; i < end; ++i) {
            distances[i] = {squared_distance(centres.subspan(from * features, features),
                                             centres.subspan(order[i] * features, features)),
                            order[i]};
          }
        });
    return distances;
  };
  auto along = distances_from(std::ranges::max(distances_from(order[0])).second);
  const auto from_other_end = distances_from(std::ranges::max(along).second);
  for (std::size_t i = 0; i < order.size(); ++i) along[i].first -= from_other_end[i].first;
  std::ranges::sort(along);
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = along[i].second;
  const std::size_t middle = slice_count(order.size(), group_width) / 2 * group_width;
  arrange(order.first(middle), centres, features, group_width);
  arrange(order.subspan(middle), centres, features, group_width);
}

}  // namespace

double squared_norm(std::span<const float> values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return sum;
}

CentreTable::CentreTable(std::span<const float> centres, std::size_t feature_count,
                         std::size_t most_groups)
    : feature_count_(feature_count),
      order_(centres.size() / feature_count),
      groups_(order_.size()) {
  const std::size_t blocks = slice_count(order_.size(), block_width);
  group_width_ = slice_count(blocks, most_groups) * block_width;
  group_count_ = slice_count(order_.size(), group_width_);
  std::iota(order_.begin(), order_.end(), 0);
  arrange(order_, centres, feature_count, group_width_);
  for (std::size_t place = 0; place < order_.size(); ++place) {
    groups_[order_[place]] = static_cast<std::uint32_t>(place / group_width_);
  }
  blocks_.resize(blocks * block_width * feature_count);
  norms_.assign(blocks * block_width, infinite);
  gaps_.assign(blocks * block_width, infinite);
  std::fill_n(gaps_.begin(), order_.size(), 0.0F);
  move_to(centres);
}

void CentreTable::move_to(std::span<const float> centres) {
  const std::size_t grain = 1 + (light_grain / block_width / feature_count_);
  parallel_slices(gaps_.size() / block_width, grain, [&](std::size_t block, std::size_t end) {
    for (; block < end; ++block) {
      const std::size_t first = block * block_width;
      const std::size_t count = std::min(block_width, order_.size() - first);
      std::array<double, block_width> norms{};
      float* lanes = &blocks_[first * feature_count_];
      for (std::size_t feature = 0; feature < feature_count_; ++feature, lanes += block_width) {
        for (std::size_t i = 0; i < block_width; ++i) {
          lanes[i] = i < count ? centres[(order_[first + i] * feature_count_) + feature] : 0;
          norms[i] += static_cast<double>(lanes[i]) * lanes[i];
        }
      }
      std::copy_n(norms.begin(), count, &norms_[first]);
    }
  });
}

std::size_t CentreTable::group_size(std::size_t group) const {
  return std::min(group_width_, order_.size() - (group * group_width_));
}

/// Calls `visit(i, block, is_last, squares)` for the row at `i` in the list and each block of the
/// group in turn. Up to `height` rows are in hand at once.
template <class Visit>
void CentreTable::visit_blocks(const RowList& rows, std::size_t group, const Visit& visit) const {
  const std::size_t begin = group * group_width_ / block_width;
  const std::size_t end = begin + slice_count(group_size(group), block_width);
  const std::size_t features = feature_count_;
  const std::size_t count = rows.offsets.size();
  const auto row_at = [&](std::size_t i) {
    return rows.first + rows.offsets[std::min(i, count - 1)];
  };
  const auto block_at = [&](std::size_t block) { return &blocks_[block * block_width * features]; };
  if (rows.samples.sparse) {
    for (std::size_t i = 0; i < count; ++i) {
      const SparseRow row = rows.samples.sparse_row(row_at(i));
      const SparseRow later = rows.samples.sparse_row(row_at(i + 2));
      __builtin_prefetch(later.features.data());
      __builtin_prefetch(later.values.data());
      for (std::size_t block = begin; block < end; ++block) {
        visit(i, block - begin, block + 1 == end,
              sparse_squares(row, block_at(block), &norms_[block * block_width]));
      }
    }
    return;
  }
  const float* const values = rows.samples.values.data();
  const int prefetched = static_cast<int>(std::min<std::size_t>(features, 128));
  for (std::size_t i = 0; i < count; i += height) {
    std::array<const float*, height> batch;
    for (std::size_t r = 0; r < height; ++r) {
      batch[r] = values + (row_at(i + r) * features);
      simd::prefetch(values + (row_at(i + r + (2 * height)) * features), prefetched);
    }
    for (std::size_t block = begin; block < end; ++block) {
      const auto squares =
          dense_squares(batch, features, block_at(block), &gaps_[block * block_width]);
#pragma GCC unroll 4
      for (std::size_t r = 0; r < height; ++r) {
        if (i + r < count) visit(i + r, block - begin, block + 1 == end, squares[r]);
      }
    }
  }
}

void CentreTable::find_nearest(const RowList& rows, std::size_t group, Nearest* found) const {
  const std::uint32_t* const order = &order_[group * group_width_];
  std::array<Leaders, height> in_hand{};
  visit_blocks(rows, group,
               [&](std::size_t i, std::size_t block, bool last, const Squares& squares) {
                 Leaders leaders = in_hand[i % height];
                 if (block == 0) leaders.clear();
                 leaders.add(squares, block);
                 if (last) {
                   found[i] = leaders.nearest(order);
                 } else {
                   in_hand[i % height] = leaders;
                 }
               });
}

void CentreTable::measure(const RowList& rows, float* squares) const {
  visit_blocks(rows, 0, [&](std::size_t i, std::size_t block, bool, const Squares& of_row) {
    std::memcpy(squares + (i * group_width_) + (block * block_width), &of_row, sizeof of_row);
  });
}

}  // namespace gasket::clustering
