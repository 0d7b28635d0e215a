// Bahmani, Moseley, Vattani, Kumar and Vassilvitskii, "Scalable K-Means++" (2012). In a few passes,
// rows become candidates with a chance that grows with their squared distance to the candidates so
// far. Greedy k-means++ then chooses among those, each weighing as many rows as are nearest to it.

#include <gasket/toolkits/kmeans/seeding.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/random.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/toolkits/kmeans/centre_table.hpp>
#include <gasket/toolkits/kmeans/rows.hpp>
#include <gasket/toolkits/kmeans/sums.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

namespace gasket::clustering {
namespace {

constexpr int least_passes = 5;
constexpr std::size_t seeding_grain = 512;
constexpr float unmeasured = std::numeric_limits<float>::infinity();

RowList slice_of(const Samples& samples, std::size_t begin, std::size_t end) {
  static constexpr auto offsets = [] {
    std::array<std::uint32_t, seeding_grain> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  return {samples, begin, std::span(offsets).first(end - begin)};
}

class Oversampler {
 public:
  Oversampler(Cluster& cluster, const Samples& samples)
      : candidates(none_like(samples)),
        cluster_(cluster),
        samples_(samples),
        nearest_(samples.rows, 0),
        squares_(samples.rows, unmeasured) {}

  void draw_first(std::uint64_t seed) {
    const std::size_t row = (mix(seed) % samples_.total_rows) - samples_.first_row;
    add(std::span(&row, row < samples_.rows ? 1 : 0));
  }

  /// About `expected` more. Returns false if every row equals a candidate already.
  bool draw(std::size_t expected, std::uint64_t seed) {
    const double total = exact_sum(cluster_, squares_);
    if (total == 0) return false;
    const double scale = static_cast<double>(expected) / total;
    std::vector<std::vector<std::size_t>> drawn(slice_count(samples_.rows, light_grain));
    parallel_slices(samples_.rows, light_grain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        if (Random(seed, samples_.first_row + row).real() < scale * squares_[row]) {
          drawn[begin / light_grain].push_back(row);
        }
      }
    });
    std::vector<std::size_t> rows;
    for (const auto& of_slice : drawn) rows.insert(rows.end(), of_slice.begin(), of_slice.end());
    add(rows);
    return true;
  }

  /// A candidate that repeats an earlier one weighs 0.
  std::vector<std::uint64_t> weights() {
    return count_members(cluster_, nearest_, candidates.rows);
  }

  Samples candidates;

 private:
  void add(std::span<const std::size_t> rows) {
    const std::size_t before = candidates.rows;
    collect_rows(cluster_, samples_, rows, candidates);
    std::vector<std::size_t> fresh(candidates.rows - before);
    if (fresh.empty()) return;
    std::iota(fresh.begin(), fresh.end(), before);
    const CentreTable table(dense_copy(candidates, fresh), samples_.feature_count(), 1);
    parallel_slices(samples_.rows, seeding_grain, [&](std::size_t begin, std::size_t end) {
      std::array<Nearest, seeding_grain> found;
      table.find_nearest(slice_of(samples_, begin, end), 0, found.data());
      for (std::size_t row = begin; row < end; ++row) {
        const Nearest& nearest = found[row - begin];
        const auto number = static_cast<std::uint32_t>(before + nearest.centre());
        nearest_[row] +=
            (number - nearest_[row]) * static_cast<int>(nearest.squared() < squares_[row]);
        squares_[row] = std::min(squares_[row], nearest.squared());
      }
    });
  }

  Cluster& cluster_;
  const Samples& samples_;
  Array<std::uint32_t> nearest_;
  Array<float> squares_;
};

/// Each step draws a block of candidates, and keeps the one that leaves the least inertia.
std::vector<std::size_t> choose_greedily(const Samples& candidates,
                                         std::span<const std::uint64_t> weights, std::size_t count,
                                         Random random) {
  using Inertias = std::array<double, block_width>;
  std::vector<std::size_t> chosen;
  std::vector<float> squares(candidates.rows, unmeasured);
  std::vector<double> chances(candidates.rows);
  Array<float> tried(candidates.rows * block_width);
  std::vector<Inertias> inertias(slice_count(candidates.rows, seeding_grain));
  while (chosen.size() < count) {
    double total = 0;
    for (std::size_t i = 0; i < candidates.rows; ++i) {
      total += static_cast<double>(weights[i]) * (chosen.empty() ? 1 : squares[i]);
      chances[i] = total;
    }
    if (total == 0) break;
    std::vector<std::size_t> trials(chosen.empty() ? 1 : block_width);
    for (std::size_t& trial : trials) {
      trial = std::ranges::lower_bound(chances, (1 - random.real()) * total) - chances.begin();
    }
    const CentreTable table(dense_copy(candidates, trials), candidates.feature_count(), 1);
    parallel_slices(candidates.rows, seeding_grain, [&](std::size_t begin, std::size_t end) {
      table.measure(slice_of(candidates, begin, end), &tried[begin * block_width]);
      Inertias sums{};
      for (std::size_t i = begin; i < end; ++i) {
        for (std::size_t t = 0; t < trials.size(); ++t) {
          float& square = tried[(i * block_width) + t];
          square = std::min(square, squares[i]);
          sums[t] += static_cast<double>(weights[i]) * square;
        }
      }
      inertias[begin / seeding_grain] = sums;
    });
    std::vector<double> sums(trials.size());
    for (const Inertias& part : inertias)
      std::ranges::transform(sums, part, sums.begin(), std::plus());
    const auto best = static_cast<std::size_t>(std::ranges::min_element(sums) - sums.begin());
    for (std::size_t i = 0; i < candidates.rows; ++i) squares[i] = tried[(i * block_width) + best];
    chosen.push_back(trials[best]);
  }
  return chosen;
}

}  // namespace

Array<float> seed_centres(Cluster& cluster, const Samples& samples, std::size_t count,
                          std::uint64_t seed) {
  Random random(seed);
  Oversampler sampler(cluster, samples);
  sampler.draw_first(random());
  const auto has_enough = [&] {
    const auto weights = sampler.weights();
    return weights.size() - std::ranges::count(weights, 0) >= count;
  };
  const std::size_t expected = std::max(count, block_width);
  for (int pass = 0; pass < least_passes || !has_enough(); ++pass) {
    if (!sampler.draw(expected, random())) break;
  }
  const std::vector<std::uint64_t> weights = sampler.weights();
  std::vector<std::size_t> chosen;
  if (cluster.rank() == 0) chosen = choose_greedily(sampler.candidates, weights, count, random);
  return dense_copy(sampler.candidates, broadcast(cluster, std::move(chosen)));
}

}  // namespace gasket::clustering
