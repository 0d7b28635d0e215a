#include <gasket/toolkits/linear/columns.hpp>

#include <gasket/base/random.hpp>
#include <gasket/cluster/all_reduce.hpp>

#include <algorithm>

namespace gasket::linear_models {
namespace {

constexpr int sketch_length = 127;
/// Sketches of unrelated columns have a cosine of 0, give or take 1/8.
constexpr double strong_cosine = 0.6;
constexpr std::size_t sketched_at_once = 1 << 14;

}  // namespace

Columns::Columns(const Matrix& matrix)
    : parts_(matrix.lanes().size()), sketches_(matrix.features()) {
  matrix.for_each_lane([&](const Lane& lane) {
    auto& [starts, entries] = parts_[lane.number];
    starts.resize(matrix.features() + 2);
    for (std::size_t i = lane.begin; i < lane.end; ++i) {
      for (const std::uint32_t feature : matrix.row(i).features) ++starts[feature + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    entries.resize(starts.back());
    for (std::size_t i = lane.begin; i < lane.end; ++i) {
      const auto [features, values] = matrix.row(i);
      for (std::size_t k = 0; k < values.size(); ++k) {
        entries[starts[features[k] + 1]++] = {static_cast<std::uint32_t>(i - lane.begin),
                                              values[k]};
      }
    }
  });
  sketch(matrix);
}

void Columns::sketch(const Matrix& matrix) {
  constexpr std::size_t size = std::tuple_size_v<Sketch>;
  const std::uint64_t worker = std::uint64_t{1} * matrix.cluster().rank() << 48;
  for (std::size_t first = 0; first < matrix.features(); first += sketched_at_once) {
    const std::size_t count = std::min(sketched_at_once, matrix.features() - first);
    std::vector<float> sums(count * size);
    parallel_slices(count, 16, [&](std::size_t begin, std::size_t end) {
      for (std::size_t j = begin; j < end; ++j) {
        const double scale = 1 / std::sqrt(std::max(1e-70, matrix.mean_square(first + j)));
        for (const Lane& lane : matrix.lanes()) {
          for (const auto [row, value] : of(lane, first + j)) {
            // A row lands in four places, so that two rare features seldom meet by chance.
            std::uint64_t bits = mix(worker + lane.begin + row);
            const std::array<float, 2> terms = {static_cast<float>(scale * value),
                                                static_cast<float>(-scale * value)};
            for (int place = 0; place < 4; ++place, bits >>= 8) {
              sums[(j * size) + (bits % size)] += terms[(bits >> 7) & 1];
            }
          }
        }
      }
    });
    all_reduce_in_place(matrix.cluster(), sums);
    parallel_each(count, [&](std::size_t j) {
      const std::span<const float> sum(&sums[j * size], size);
      const double length =
          std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 1e-30));
      std::ranges::transform(sum, sketches_[first + j].begin(), [&](float part) {
        return static_cast<std::int8_t>(part * (sketch_length / length));
      });
    });
  }
}

bool Columns::are_correlated(std::uint32_t a, std::uint32_t b) const {
  const int product =
      std::inner_product(sketches_[a].begin(), sketches_[a].end(), sketches_[b].begin(), 0);
  return std::abs(product) > strong_cosine * sketch_length * sketch_length;
}

std::vector<std::span<const std::uint32_t>> Columns::keep_apart(
    std::vector<std::uint32_t>& features, std::size_t most) const {
  std::vector<std::span<const std::uint32_t>> blocks;
  for (auto begin = features.begin(); begin != features.end();) {
    auto end = begin;
    const auto last = begin + std::min<std::ptrdiff_t>(2 * most, features.end() - begin);
    for (auto next = begin; next != last && std::cmp_less(end - begin, most); ++next) {
      if (std::none_of(begin, end,
                       [&](std::uint32_t taken) { return are_correlated(taken, *next); })) {
        std::iter_swap(end++, next);
      }
    }
    blocks.emplace_back(begin, end);
    begin = end;
  }
  return blocks;
}

}  // namespace gasket::linear_models
