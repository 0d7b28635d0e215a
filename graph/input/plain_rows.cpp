#include <gasket/graph/input/plain_rows.hpp>

#include <gasket/graph/input/words.hpp>
#include <gasket/graph/rows.hpp>

#include <array>

// Digits are found and converted eight at a time within a 64-bit word.

namespace gasket::input {
namespace {

constexpr std::array<std::uint64_t, 9> powers_of_ten = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

/// The digits at the start of eight bytes.
struct Digits {
  explicit Digits(const char* text) : values(load_word(text) ^ in_each_byte('0')) {
    // A carry out of one byte disturbs only those after the first that is no digit.
    const std::uint64_t others = ((values + in_each_byte(0x76)) | values) & in_each_byte(0x80);
    count = static_cast<unsigned>(std::countr_zero(others)) / 8;
  }

  /// For a count above 0.
  std::uint64_t value() const {
    std::uint64_t sum = values << (64 - 8 * count);
    sum = (sum * (10 * 256 + 1) >> 8) & 0x00ff00ff00ff00ffU;
    sum = (sum * (100 * 65536 + 1) >> 16) & 0x0000ffff0000ffffU;
    return sum * ((std::uint64_t{10000} << 32) + 1) >> 32;
  }

  std::uint64_t values;
  unsigned count;
};

// Each of the following returns the end of what it has read, or null if that is not plain.

[[gnu::always_inline]] inline const char* scan_id(const char* at, std::uint64_t& id) {
  Digits digits(at);
  if (digits.count == 0) return nullptr;
  if (*at == '0' && digits.count > 1) [[unlikely]] {
    return nullptr;
  }
  id = digits.value();
  at += digits.count;
  while (digits.count == 8) {
    digits = Digits(at);
    if (digits.count == 0) break;
    if (__builtin_mul_overflow(id, powers_of_ten[digits.count], &id) ||
        __builtin_add_overflow(id, digits.value(), &id)) {
      return nullptr;
    }
    at += digits.count;
  }
  return at;
}

const char* scan_weight(const char* at, const PlainRows& shape, double& weight) {
  const auto ends_field = [&](char c) { return c == shape.separator || c == '\n' || c == '\r'; };
  if (const Digits whole(at); whole.count > 0 && whole.count < 8) {
    const char* end = at + whole.count;
    if (ends_field(*end)) {
      weight = static_cast<double>(static_cast<std::int64_t>(whole.value()));
      return end;
    }
    // Both sides of the division are exact, so it rounds as the decimal would.
    if (const Digits fraction(end + 1);
        *end == '.' && fraction.count > 0 && ends_field(end[1 + fraction.count])) {
      const std::uint64_t scale = powers_of_ten[fraction.count];
      weight = static_cast<double>(whole.value() * scale + fraction.value()) /
               static_cast<double>(scale);
      return end + 1 + fraction.count;
    }
  }
  const char* end = find_either(at, shape.separator, '\t', '\n', '\r');
  const auto value = parse_real({at, end});
  if (!value || (*value < 0 && !shape.negative_weights)) return nullptr;
  weight = *value;
  return end;
}

const char* skip_field(const char* at, char separator) {
  if (at[0] == '{') return at[1] == '}' ? at + 2 : nullptr;
  if (*at == '"' || *at == ' ') return nullptr;
  const char* end = find_either(at, separator, '\t', '\n', '\r');
  return end == at ? nullptr : end;
}

[[gnu::always_inline]] inline const char* scan_line_end(const char* at) {
  if (*at == '\n') [[likely]] {
    return at + 1;
  }
  if (*at == ' ') ++at;
  if (*at == '\r') return at + (at[1] == '\n' ? 2 : 1);
  return *at == '\n' ? at + 1 : nullptr;
}

/// `bare` rows are two numbers of any size and nothing else, which most large inputs are.
template <bool bare>
std::size_t scan(const PlainRows shape, const char*& start, const PlainColumns into) {
  const char other = shape.separator == ' ' ? '\t' : shape.separator;
  const auto separates = [&](char c) { return c == shape.separator || c == other; };
  const char* line = start;
  std::size_t row = 0;
  // The padding after a chunk is no row, so the loop need not look for its end.
  for (; row < into.room; ++row) {
    const char* at = line;
    if (!bare && shape.prefix != '\0') {
      if (at[0] != shape.prefix || at[1] != ' ') break;
      at += 2;
    }
    std::uint64_t source = 0;
    std::uint64_t target = 0;
    if (at = scan_id(at, source); at == nullptr || !separates(*at)) break;
    if (at = scan_id(at + 1, target); at == nullptr) break;
    if constexpr (!bare) {
      if (source < shape.lowest || source > shape.highest_source) break;
      if (target < shape.lowest || target > shape.highest_target) break;
      for (std::size_t column = 2; column < shape.width && at != nullptr; ++column) {
        if (!separates(*at)) {
          at = nullptr;
        } else if (column == 2 && shape.weighted) {
          at = scan_weight(at + 1, shape, into.weights[row]);
        } else {
          at = skip_field(at + 1, shape.separator);
        }
      }
      if (at == nullptr) break;
    }
    if (at = scan_line_end(at); at == nullptr) break;
    into.sources[row] = source;
    into.targets[row] = target;
    line = at;
  }
  start = line;
  return row;
}

}  // namespace

std::size_t scan_plain_rows(const PlainRows& shape, const char*& at, PlainColumns into) {
  const bool bare = shape.width == 2 && shape.lowest == 0 && shape.prefix == '\0';
  return bare ? scan<true>(shape, at, into) : scan<false>(shape, at, into);
}

}  // namespace gasket::input
