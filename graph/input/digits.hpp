#pragma once

#include <gasket/graph/input/words.hpp>

#include <cstddef>
#include <cstdint>

// Decimal digits, eight at a time. As in words.hpp, the text lies in a padded chunk.

namespace gasket::input {

inline constexpr auto is_not_digit = [](Lanes bytes) { return (bytes < '0') | (bytes > '9'); };

/// The value of the first 1 to 8 bytes of `word`, which are digits.
[[gnu::always_inline]] inline std::uint64_t word_value(std::uint64_t word, std::size_t count) {
  std::uint64_t sum = (word << (64 - 8 * count)) & 0x0f0f0f0f0f0f0f0fU;
  sum = (sum * (10 * 256 + 1) >> 8) & 0x00ff00ff00ff00ffU;
  sum = (sum * (100 * 65536 + 1) >> 16) & 0x0000ffff0000ffffU;
  return sum * ((std::uint64_t{10000} << 32) + 1) >> 32;
}

[[gnu::always_inline]] inline std::uint64_t digits_value(const char* at, std::size_t count) {
  return word_value(load<std::uint64_t>(at), count);
}

}  // namespace gasket::input
