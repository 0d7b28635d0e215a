#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// Vector arithmetic on short rows of floats. The rows lie scattered in memory and are used in
// place, where a general matrix library would first copy them together.

namespace gasket::simd {

#ifdef __AVX__
inline constexpr int lane_count = 8;
#else
inline constexpr int lane_count = 4;
#endif

/// Rows are padded with zeros to a multiple of this, whatever the processor.
inline constexpr int row_padding = 8;

constexpr int round_up(int count, int multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

using Lanes [[gnu::vector_size(lane_count * sizeof(float))]] = float;
using Bits [[gnu::vector_size(sizeof(Lanes))]] = std::int32_t;

inline Lanes load(const float* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof(lanes));
  return lanes;
}

inline void store(float* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof(lanes)); }

using Four [[gnu::vector_size(4 * sizeof(float))]] = float;

inline Four fold(Lanes lanes) {
#ifdef __AVX__
  // Left to itself, GCC takes the upper half by a far slower way.
  return Four{lanes[0], lanes[1], lanes[2], lanes[3]} + __builtin_ia32_vextractf128_ps256(lanes, 1);
#else
  return lanes;
#endif
}

inline float sum(Lanes lanes) {
  Four four = fold(lanes);
  four += Four{four[2], four[3], four[2], four[3]};
  return four[0] + four[1];
}

/// A bit for each lane in which a comparison has held.
inline std::uint64_t marks_of(Bits holds) {
#ifdef __AVX__
  return static_cast<unsigned>(__builtin_ia32_movmskps256(std::bit_cast<Lanes>(holds)));
#else
  holds &= Bits{1, 2, 4, 8};
  return static_cast<unsigned>(holds[0] | holds[1] | holds[2] | holds[3]);
#endif
}

/// The sum of each, with fewer shuffles than one by one.
inline Four sums(const std::array<Lanes, 4>& lanes) {
  const auto halve = [](Four a, Four b) {
    return Four{a[0], a[2], b[0], b[2]} + Four{a[1], a[3], b[1], b[3]};
  };
  return halve(halve(fold(lanes[0]), fold(lanes[1])), halve(fold(lanes[2]), fold(lanes[3])));
}

/// row = keep * row + times * term
inline void scale_and_add(float* row, float keep, const float* term, float times, int width) {
  for (int i = 0; i < width; i += lane_count) {
    store(row + i, (keep * load(row + i)) + (times * load(term + i)));
  }
}

inline float dot(const float* a, const float* b, auto width) {
  Lanes total{};
  for (int i = 0; i < width; i += lane_count) total += load(a + i) * load(b + i);
  return sum(total);
}

/// Asks the cache for a row. One of whole cache lines is taken to start at a line.
[[gnu::always_inline]] inline void prefetch(const float* row, auto floats) {
  constexpr int floats_per_line = 16;
  for (int i = 0; i < floats; i += floats_per_line) __builtin_prefetch(row + i);
  if (floats % floats_per_line != 0) __builtin_prefetch(row + floats - 1);
}

/// Calls `body(width)`, with a constant for the usual widths, so that its loops are unrolled.
template <class Body>
auto with_width(int width, const Body& body) {
  if (width == 32) return body(std::integral_constant<int, 32>());
  if (width == 64) return body(std::integral_constant<int, 64>());
  return body(width);
}

/// Rows of floats that start `stride` apart.
template <class Float>
struct Strided {
  Float* first;
  std::size_t stride;

  Float* operator[](std::size_t row) const { return first + (row * stride); }
};

/// out[r][c] += left[k][r] * right[k][c] over all k below `count`, for r below `height` and c below
/// `columns`, a multiple of the lanes. A block of sums stays in registers while k runs.
template <int height, int vectors = (height == 1 ? 8 : 12 / height),
          class Left = Strided<const float>, class Right = Strided<const float>>
void add_products(const Left left, const Right right, std::size_t count, Strided<float> out,
                  int columns, int column = 0) {
  for (; column + (vectors * lane_count) <= columns; column += vectors * lane_count) {
    // A block of one vector has too few sums to hide their latency, so leave more than that.
    if (vectors > 2 && columns - column == (vectors + 1) * lane_count) break;
    std::array<std::array<Lanes, vectors>, height> sums{};
    for (std::size_t k = 0; k < count; ++k) {
      const float* scalars = left[k];
      const float* row = right[k] + column;
      std::array<Lanes, vectors> terms;
#pragma GCC unroll 8
      for (int v = 0; v < vectors; ++v) terms[v] = load(row + (v * lane_count));
#pragma GCC unroll 8
      for (int r = 0; r < height; ++r) {
#pragma GCC unroll 8
        for (int v = 0; v < vectors; ++v) sums[r][v] += scalars[r] * terms[v];
      }
    }
#pragma GCC unroll 8
    for (int r = 0; r < height; ++r) {
#pragma GCC unroll 8
      for (int v = 0; v < vectors; ++v) {
        float* place = out[r] + column + (v * lane_count);
        store(place, load(place) + sums[r][v]);
      }
    }
  }
  if constexpr (vectors > 1) {
    if (column < columns)
      add_products<height, vectors - 1>(left, right, count, out, columns, column);
  }
}

}  // namespace gasket::simd
