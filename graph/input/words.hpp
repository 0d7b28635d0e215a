#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

// Text eight bytes at a time. The first byte is a word's lowest, and loads may pass the end of the
// text, so these are for padded chunks only.

namespace gasket::input {

static_assert(std::endian::native == std::endian::little);

inline std::uint64_t load_word(const char* text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

constexpr std::uint64_t in_each_byte(unsigned char byte) { return 0x0101010101010101U * byte; }

/// Sets the top bit of the first byte that equals `c`, and perhaps of later ones.
constexpr std::uint64_t mark_first(std::uint64_t word, char c) {
  const std::uint64_t difference = word ^ in_each_byte(static_cast<unsigned char>(c));
  return (difference - in_each_byte(1)) & ~difference & in_each_byte(0x80);
}

/// The first byte that is one of `wanted`. There must be one.
template <class... Chars>
const char* find_either(const char* text, Chars... wanted) {
  for (;; text += sizeof(std::uint64_t)) {
    const std::uint64_t word = load_word(text);
    if (const std::uint64_t marks = (mark_first(word, wanted) | ...); marks != 0) {
      return text + std::countr_zero(marks) / 8;
    }
  }
}

}  // namespace gasket::input
