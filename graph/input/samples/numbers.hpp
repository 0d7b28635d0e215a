#pragma once

#include <gasket/graph/input/digits.hpp>
#include <gasket/graph/input/fields.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace gasket::input::samples {

inline constexpr auto tens = [] {
  std::array<double, 100> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// `value`, followed by `count` more digits.
[[gnu::always_inline]] inline double append_digits(double value, const char* at, unsigned count) {
  const auto real = [](std::uint64_t digits) {
    return static_cast<double>(static_cast<std::int32_t>(digits));
  };
  for (; count > 8; count -= 8, at += 8) value = (value * tens[8]) + real(digits_value(at, 8));
  return (value * tens[count]) + real(digits_value(at, count));
}

/// Reads a number in one of its usual spellings, such as `-12.5` or `1.5e-07`, and returns its end.
/// Returns null for anything else, which is left to Decimals.
[[gnu::always_inline]] inline const char* scan_number(const char* at, char point, float& number) {
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  const std::uint64_t marks =
      mark_bytes(at, is_not_digit) | mark_bytes(at + 16, is_not_digit) << 16 | 3ULL << 32;
  const auto whole = static_cast<unsigned>(std::countr_zero(marks));
  if (whole == 0) return nullptr;
  double value = append_digits(0, at, whole);
  unsigned length = whole;
  if (at[whole] == point) {
    length = static_cast<unsigned>(std::countr_zero(marks & (marks - 1)));
    const unsigned decimals = length - whole - 1;
    if (decimals == 0) return nullptr;
    value = append_digits(value, at + whole + 1, decimals) / tens[decimals];
  }
  if (length >= 32) return nullptr;
  at += length;
  if (*at == 'e' || *at == 'E') {
    const auto digits = std::countr_zero(mark_bytes(at + 2, is_not_digit));
    if ((at[1] != '-' && at[1] != '+') || digits < 1 || digits > 2) return nullptr;
    const double scale = tens[digits_value(at + 2, digits)];
    value = at[1] == '-' ? value / scale : value * scale;
    if (value > std::numeric_limits<float>::max()) return nullptr;
    at += 2 + digits;
  }
  // Signs follow no pattern that a branch could learn.
  number = std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) |
                                static_cast<std::uint32_t>(negative) << 31);
  return at;
}

/// How a file writes fractions.
struct Decimals {
  bool commas = false;

  char point() const { return commas ? ',' : '.'; }
  /// The finite number that `field` spells.
  std::optional<double> parse(std::string_view field) const;
  /// The same, if it fits a float.
  std::optional<float> parse_feature(std::string_view field) const;
  /// What is wrong with a field that those refuse, as in "is missing".
  std::string fault_in(std::string_view field) const;
};

/// Whether `field` is empty, or one of the usual marks for a missing value.
bool is_missing(std::string_view field);

}  // namespace gasket::input::samples
