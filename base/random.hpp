#pragma once

#include <bit>
#include <cstdint>
#include <limits>

// SplitMix64: Steele, Lea and Flood, "Fast splittable pseudorandom number generators" (2014).

namespace gasket {

namespace detail {
inline constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;
}

/// A stateless hash: one to one, and each bit of `value` affects every bit of the result.
constexpr std::uint64_t mix(std::uint64_t value) {
  value += detail::golden_gamma;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

/// Adds a range of reals to a hash.
template <class Reals>
std::uint64_t hash_numbers(std::uint64_t hash, const Reals& numbers) {
  for (const double number : numbers) hash = mix(hash + std::bit_cast<std::uint64_t>(number));
  return mix(hash + numbers.size());
}

/// A random bit generator that is cheap enough to make one per vertex or per block, so that what is
/// drawn does not depend on which thread or worker draws it.
class Random {
 public:
  using result_type = std::uint64_t;

  constexpr explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(mix(mix(seed) + stream)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  constexpr result_type operator()() { return mix(state_ += detail::golden_gamma); }

  /// Uniform in [0, 1).
  constexpr double real() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

}  // namespace gasket
