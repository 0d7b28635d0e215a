// Ratings with a planted answer: a mean, a bias on each side, the product of hidden traits, and
// noise, rounded to half stars. Some users rate far more than others, a few items get most ratings,
// and users tend to rate what suits them, so the bare pairs serve as implicit data too.

#include <gasket/base/random.hpp>
#include <gasket/graph/generate_ratings.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace gasket {
namespace {

constexpr int planted_rank = 16;
constexpr double mean_stars = 3.5;
constexpr double bias_deviation = 0.4;
constexpr double taste_deviation = 0.6;
constexpr double noise_deviation = 0.7;

/// Close to normal, with a deviation of 1: the sum of four uniform numbers.
double bell(Random& random) {
  const std::uint64_t bits = random();
  const auto part = [&](int shift) { return static_cast<double>(bits >> shift & 0xffff); };
  return ((part(0) + part(16) + part(32) + part(48)) / 0xffff - 2) * std::sqrt(3.0);
}

/// Follows from the seed and the key, so that no table of them is needed.
struct Traits {
  Traits(std::uint64_t seed, std::uint64_t key) {
    Random random(mix(seed), key);
    bias = bias_deviation * bell(random);
    std::uint64_t bits = 0;
    for (int k = 0; k < planted_rank; ++k) {
      bits = k % 8 == 0 ? random() : bits >> 8;
      factors[k] = static_cast<int>(bits & 0xff) * 2 - 0xff;
    }
  }

  /// With a deviation of 1. Each trait weighs less than the one before.
  double affinity(const Traits& other) const {
    constexpr double deviation = 844'900;
    int sum = 0;
    for (int k = 0; k < planted_rank; ++k)
      sum += (planted_rank - k) * factors[k] * other.factors[k];
    return sum / deviation;
  }

  double bias;
  std::array<int, planted_rank> factors;
};

/// The chance of an item falls with the square of its place, from a twentieth of the items on.
Index draw_item(Index items, Random& random) {
  constexpr std::uint64_t scattering_prime = 2'654'435'761;
  const double share = random.real();
  const auto place = static_cast<std::uint64_t>(items * share / (21 - (20 * share)));
  return static_cast<Index>((place + 1) * scattering_prime % items);
}

}  // namespace

Index generated_item_count(const GenerateOptions& options) {
  return std::max((Index{1} << options.scale) / 6, static_cast<Index>(options.edge_factor) * 16);
}

EdgeBlock generate_ratings(const GenerateOptions& options, Index first, Index end) {
  const Index users = Index{1} << options.scale;
  const Index items = generated_item_count(options);
  EdgeBlock block;
  std::vector<bool> rated(items);
  for (Index user = first; user < end; ++user) {
    const Traits taste(options.seed, user);
    Random random(options.seed, user);
    const double activity = options.edge_factor * std::exp(bell(random) - 0.5);
    const auto count = std::clamp<std::size_t>(std::lround(activity), 1, items / 2);
    const std::size_t begin = block.edges.size();
    while (block.edges.size() < begin + count) {
      const Index item = draw_item(items, random);
      if (rated[item]) continue;
      const Traits traits(options.seed, users + item);
      const double affinity = taste.affinity(traits);
      if (affinity < bell(random) + 0.5 && random.real() > 0.05) continue;
      rated[item] = true;
      // What gets rated suits the user by about 0.7 deviations.
      const double stars = mean_stars + taste.bias + traits.bias +
                           (taste_deviation * (affinity - 0.7)) + (noise_deviation * bell(random));
      block.edges.push_back({user, users + item});
      block.weights.push_back(std::clamp(std::round(2 * stars) / 2, 0.5, 5.0));
    }
    for (std::size_t i = begin; i < block.edges.size(); ++i) {
      rated[block.edges[i].target - users] = false;
    }
  }
  return block;
}

}  // namespace gasket
