#pragma once

#include <gasket/base/random.hpp>
#include <gasket/toolkits/lda/words.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

// The documents' side of the counts.

namespace gasket::topic_models {

using Slots [[gnu::vector_size(16)]] = std::uint32_t;

/// A slot holds a topic in its low bits, and a document's count of it in the others. With few
/// topics, slot k holds only the count of topic k.
struct SlotFormat {
  explicit SlotFormat(std::uint32_t topics)
      : bits(topics <= few_topics ? 0 : static_cast<int>(std::bit_width(topics - 1))) {}

  std::uint32_t one() const { return std::uint32_t{1} << bits; }
  std::uint32_t largest_count() const { return ~std::uint32_t{0} >> std::max(bits, 1); }
  Topic topic(std::uint32_t slot) const { return slot & (one() - 1); }
  std::uint32_t count(std::uint32_t slot) const { return slot >> bits; }

  int bits;
};

/// A document's index in the graph, its number of topics, and a slot for each of them, side by side
/// in memory. Zeros follow, up to a whole chunk.
struct Document {
  static constexpr std::uint32_t chunk = FixedWord::padding;
  static constexpr std::uint32_t header = 2;

  Index index() const { return memory[0]; }
  std::uint32_t& size() const { return memory[1]; }
  std::uint32_t* slots() const { return memory + header; }

  Topic topic_in(std::uint32_t slot) const {
    return format.bits == 0 ? slot : format.topic(slots()[slot]);
  }

  // The members below are for many topics.

  Slots four_from(std::uint32_t slot) const {
    Slots four;
    std::memcpy(&four, slots() + slot, sizeof four);
    return four;
  }

  /// size() if the document lacks the topic.
  std::uint32_t find(Topic topic) const {
    const std::uint32_t mask = format.one() - 1;
    for (std::uint32_t first = 0; first < size(); first += chunk) {
      const auto places = [&](std::uint32_t from, Slots flags) {
        return std::bit_cast<Slots>((four_from(from) & mask) == topic) & flags;
      };
      const Slots found =
          places(first, Slots{1, 2, 4, 8}) | places(first + 4, Slots{16, 32, 64, 128});
      const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
      if (const std::uint64_t both = halves[0] | halves[1]; both != 0) {
        return first + std::countr_zero(both | both >> 32);
      }
    }
    return size();
  }
  /// Counts a token, in the slot that `find` gives.
  void add(std::uint32_t slot, Topic topic) const {
    slots()[slot] = (slots()[slot] | topic) + format.one();
    size() = std::max(size(), slot + 1);
  }
  /// The last slot takes the place of one that is left empty.
  void remove(std::uint32_t slot) const {
    slots()[slot] -= format.one();
    if (format.count(slots()[slot]) > 0) return;
    --size();
    slots()[slot] = slots()[size()];
    slots()[size()] = 0;
  }

  std::uint32_t* memory;
  SlotFormat format;
};

struct Token {
  std::uint32_t place;  ///< of its document in the lane
  Topic topic;
  std::uint16_t slot;  ///< where its topic was last seen in the document
};

/// A word's tokens in a lane, of which there is at least one.
struct Run {
  Index word;
  std::uint32_t size;
  std::size_t begin;
};
using Runs = std::span<const Run>;

/// A document's topics in the order of their slots, and those of its tokens.
using SavedDocument = std::array<std::vector<Topic>, 2>;

/// A range of documents, which one thread samples at a time. Its tokens are in the order of their
/// words' ranks, and within a word in that of their documents.
class Lane {
 public:
  /// The corpus's documents from `first` up to `last`, counted from its first. `entries` are
  /// theirs.
  Lane(const Corpus& corpus, Index first, Index last, Array<Entry> entries, std::uint32_t topics);

  Index first_index() const { return first_index_; }
  std::size_t document_count() const { return places_.size(); }
  Document document(std::size_t i) { return at(places_[i]); }
  Document at(std::uint32_t place) { return {&memory_[std::size_t{place} * alignment], format_}; }

  [[gnu::always_inline]] void prefetch(std::uint32_t place, std::size_t lines) {
    for (std::size_t line = 0; line < lines; ++line)
      __builtin_prefetch(at(place).memory + (line * alignment));
  }

  /// Those of the words from `first` up to `last` that occur here.
  Runs runs(Index first = 0, Index last = no_index) const {
    return {std::ranges::lower_bound(runs_, first, {}, &Run::word),
            std::ranges::lower_bound(runs_, last, {}, &Run::word)};
  }
  std::span<Token> tokens_of(const Run& run) { return {&tokens_[run.begin], run.size}; }

  /// Either of these two gives the tokens their first topics.
  void assign_at_random(std::uint32_t topics, std::uint64_t seed);
  void restore(std::span<const SavedDocument> saved);
  void save(std::span<SavedDocument> saved);

  /// So many tokens past the last of any word can be read.
  static constexpr std::size_t lookahead = 2;

 private:
  static constexpr std::size_t alignment = 16;  // a cache line

  std::span<Token> all_tokens() { return std::span(tokens_).first(tokens_.size() - lookahead); }
  void count(Token& token, Topic topic);

  SlotFormat format_;
  Index first_index_;
  std::vector<std::uint32_t> places_;
  Array<std::uint32_t> memory_;
  Array<Token> tokens_;
  std::vector<Run> runs_;
};

/// A lane for each thread. Takes the corpus's entries.
std::vector<Lane> make_lanes(Corpus& corpus, std::uint32_t topics);

/// Random bits for each token of a word in turn, which follow from what the token is and not from
/// where it is kept.
class TokenRandom {
 public:
  TokenRandom(std::uint64_t seed, Index word) : key_(mix(mix(seed) + word)) {}

  std::uint64_t next(Index document) {
    token_ = std::max(token_ + 1, std::uint64_t{document} << 32 | 1);
    return mix(key_ + token_);
  }

 private:
  std::uint64_t key_;
  std::uint64_t token_ = 0;  // its document, and its number among the word's tokens there
};

}  // namespace gasket::topic_models
