#pragma once

#include <gasket/base/array.hpp>
#include <gasket/graph/input/words.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace gasket::input {

/// Ids are looked up this many at a time, so that their cache misses overlap.
inline constexpr std::size_t batch_size = 512;

/// Ids on their way to a Dictionary, each as a word and a tag. A number is its word, with no tag. A
/// short name fills the word and the tag, whose top byte is its length. A long name has its place
/// in `letters` as its word and its hash as its tag.
struct IdBatch {
  static constexpr std::size_t longest_short_name = 11;
  static constexpr int length_shift = 24;
  static constexpr std::uint32_t long_name_bit = 1U << 31;
  static constexpr std::size_t overread = 32;

  void set_name(std::size_t i, std::string_view name);

  /// Faster, for a name that is not empty and after which `overread` bytes may be loaded.
  void set_padded_name(std::size_t i, std::string_view name) {
    if (name.size() > longest_short_name) return set_long_name(i, name, true);
    const std::size_t in_word = std::min<std::size_t>(name.size(), 8);
    const std::uint32_t tag_mask = (1U << (8 * (name.size() - in_word))) - 1;
    words[i] = load<std::uint64_t>(name.data()) & (~std::uint64_t{0} >> (64 - 8 * in_word));
    tags[i] = (load<std::uint32_t>(name.data() + 8) & tag_mask) |
              static_cast<std::uint32_t>(name.size() << length_shift);
  }

  std::array<std::uint64_t, batch_size> words;
  std::array<std::uint32_t, batch_size> tags{};
  Array<char> letters;  ///< each long name after its length, in the first `used` bytes
  std::size_t used = 0;

 private:
  void set_long_name(std::size_t i, std::string_view name, bool padded);
};

}  // namespace gasket::input
