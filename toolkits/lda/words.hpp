#pragma once

#include <gasket/base/bytes.hpp>
#include <gasket/toolkits/lda/corpus.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

// The words' side of the counts.

namespace gasket::topic_models {

using Topic = std::uint16_t;

/// Up to this, a draw weighs every topic. Each document has a slot for each, and words need no
/// tree.
inline constexpr std::uint32_t few_topics = 64;

struct Priors {
  std::uint32_t topics;
  double alpha;
  double beta;
};

/// For each word, by rank, the topics that its tokens have, in no order.
class WordCounts {
 public:
  struct Cell {
    std::uint32_t topic;
    std::uint32_t count;
    std::uint32_t settled;  ///< the count as the topics' sizes have it
  };

  WordCounts(const Corpus& corpus, std::uint32_t topics);

  std::span<const Cell> operator[](Index word) const {
    return {cells_.data() + begin_[word], sizes_[word]};
  }

  /// Brings `topic_sizes` up to date with the words from `first` up to `last`.
  void settle(Index first, Index last, std::span<std::int64_t> topic_sizes);

  Bytes pack(Index first, Index last) const;
  void unpack(Index first, Index last, Reader bytes);

 private:
  friend class OpenWord;

  std::vector<std::uint64_t> begin_;
  std::vector<std::uint32_t> sizes_;
  Array<Cell> cells_;
};

/// Weights from 0 to 1 that can be changed and drawn from in a few steps: a tree of sums, sixteen
/// wide. They are integers, so they do not depend on the order of the changes.
class SumTree {
 public:
  /// All weights become 0.
  void reset(std::size_t leaves);

  bool empty() const { return levels_ == 0; }
  float total() const { return static_cast<float>(total_) * unit; }

  void set(std::size_t leaf, float weight) {
    const std::int64_t change = static_cast<std::int64_t>(weight / unit) + 1 - nodes_[leaf];
    nodes_[leaf] += change;
    nodes_[starts_[1] + (leaf / width)] += change;
    if (levels_ > 2) nodes_[starts_[2] + (leaf / width / width)] += change;
    if (levels_ > 3) nodes_[starts_[3] + (leaf / width / width / width)] += change;
    total_ += change;
  }

  std::size_t draw(std::uint64_t random) const {
    auto target = static_cast<std::int64_t>((static_cast<__uint128_t>(random) * total_) >> 64);
    std::size_t node = 0;
    for (std::size_t level = levels_; level-- > 0;) {
      node *= width;
      const std::int64_t* children = &nodes_[starts_[level] + node];
      // Counting has no branch to mispredict.
      std::array<std::int64_t, width> before;
      std::size_t passed = 0;
      std::int64_t sum = 0;
      for (std::size_t i = 0; i < width; ++i) {
        before[i] = sum;
        sum += children[i];
        passed += sum <= target ? 1 : 0;
      }
      target -= before[passed];
      node += passed;
    }
    return node;
  }

 private:
  static constexpr std::size_t width = 16;
  static constexpr float unit = 0x1p-46F;

  std::uint32_t levels_ = 0;  // at least two, once it is reset
  std::array<std::uint32_t, 4> starts_{};
  std::vector<std::int64_t> nodes_;
  std::int64_t total_ = 0;
};

/// A word's probability in every topic. Sampling does not change those of a finished model.
struct alignas(64) FixedWord {
  /// Zeros pad the weights to a multiple of this.
  static constexpr std::uint32_t padding = 8;

  /// All weights become 0.
  void clear(std::uint32_t topics);

  void set_weight(Topic topic, float weight) {
    weights[topic] = weight;
    if (!tree.empty()) tree.set(topic, weight);
  }

  void add(Topic /*topic*/) {}
  void remove(Topic /*topic*/) {}
  float weight_without_one(Topic topic) const { return weights[topic]; }

  std::vector<float> weights;
  SumTree tree;  ///< of the weights, unless the topics are few
};

/// One word's counts, spread out by topic while a thread goes through its tokens, and the word's
/// probability in every topic. A topic's size is as it was last settled, but for this word's moves.
class OpenWord : public FixedWord {
 public:
  /// No word is open.
  void reset(const Priors& priors, Index words, std::span<const std::int64_t> topic_sizes);

  void open(const WordCounts& counts, Index word);
  void close(WordCounts& counts, Index word);

  void add(Topic topic) {
    State& state = states_[topic];
    if (!state.listed) list(topic);
    ++state.count;
    set_weight(topic, weight_at(topic, state.count));
  }
  void remove(Topic topic) { set_weight(topic, weight_at(topic, --states_[topic].count)); }
  float weight_without_one(Topic topic) const { return weight_at(topic, states_[topic].count - 1); }

 private:
  struct State {
    std::uint32_t count;
    std::uint32_t settled;
    float rest;  // the other words' tokens, and all the words' prior
    bool listed;
  };

  /// The word's probability in a topic where it has `count` tokens.
  float weight_at(Topic topic, std::uint32_t count) const {
    const auto tokens = static_cast<float>(count);
    return (tokens + beta_) / (tokens + states_[topic].rest);
  }
  void list(Topic topic) {
    states_[topic].listed = true;
    listed_[listed_count_++] = topic;
  }
  void put(Topic topic, std::uint32_t count, std::uint32_t settled);

  float beta_ = 0;
  float all_betas_ = 0;
  std::span<const std::int64_t> topic_sizes_;
  std::vector<State> states_;
  std::vector<Topic> listed_;
  std::size_t listed_count_ = 0;
};

}  // namespace gasket::topic_models
