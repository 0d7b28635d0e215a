#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Text many bytes at a time. Loads may pass the end of a line, so they are for padded chunks only.

namespace gasket::input {

static_assert(std::endian::native == std::endian::little);

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Sixteen bytes. Comparing them gives all ones in each byte for which the comparison holds.
using Lanes [[gnu::vector_size(16)]] = signed char;

/// Bit i says whether `test` holds for `text[i]`, among sixteen bytes.
template <class Test>
std::uint64_t mark_bytes(const char* text, const Test& test) {
  const Lanes results = test(load<Lanes>(text));
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(results)));
#else
  const auto gather = [&](int half) {
    const auto word = load<std::uint64_t>(reinterpret_cast<const char*>(&results) + 8 * half);
    return (word & 0x8080808080808080U) * 0x0002040810204081U >> 56;
  };
  return gather(0) | gather(1) << 8;
#endif
}

/// A test for mark_bytes.
template <class... Chars>
auto is_either(Chars... wanted) {
  return [=](Lanes bytes) { return ((bytes == static_cast<signed char>(wanted)) | ...); };
}

/// The first byte that is one of `wanted`. There must be one.
template <class... Chars>
const char* find_either(const char* text, Chars... wanted) {
  for (;; text += sizeof(Lanes)) {
    if (const std::uint64_t marks = mark_bytes(text, is_either(wanted...)); marks != 0) {
      return text + std::countr_zero(marks);
    }
  }
}

}  // namespace gasket::input
