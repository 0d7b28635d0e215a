#pragma once

#include <gasket/graph/ids.hpp>

#include <optional>
#include <string>
#include <string_view>

// The names of the words that a corpus gives by number.

namespace gasket {

/// The number that an input's format gives to the first word, if it does, from the description of
/// how it was read.
std::optional<std::uint64_t> first_word_of(std::string_view description);

/// A file with a word on each line. Its members take sorted ids, and throw InputError.
class Vocabulary {
 public:
  explicit Vocabulary(std::string path);

  std::size_t size() const { return names_.size(); }

  /// 0 or 1, if only one of them fits the numbers of these words.
  std::uint64_t first_word_among(const Ids& words) const;

  Ids names_of(const Ids& words, std::uint64_t first_word) const;

 private:
  std::string path_;
  Ids names_{IdKind::names};
};

}  // namespace gasket
