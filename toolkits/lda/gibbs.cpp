// A token's topic k has the weight (n_dk + alpha) * p(word | k), with the token left out of the
// counts. The part with n_dk is summed over the document's topics, and the part with alpha is drawn
// from the word's tree, as in F+LDA (Yu et al., 2015).
//
// That sum would grow with the topics of a long document. So its slots are taken in groups, each
// with an equal share of the prior, and a token is drawn among its own group and one other. This is
// a blocked Gibbs step on topic and group together, which leaves the posterior as it is.

#include <gasket/toolkits/lda/gibbs.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/toolkits/lda/convoy.hpp>

#include <utility>

namespace gasket::topic_models {
namespace {

using Floats [[gnu::vector_size(16)]] = float;
using Ints [[gnu::vector_size(16)]] = std::int32_t;

constexpr std::uint32_t quad = 4;
constexpr std::uint32_t group_size = 64;

/// The slots among which a token is drawn: `size` of them, with a gap after the first group.
struct Window {
  std::uint32_t size;
  std::uint32_t first;
  std::uint32_t gap;
  float prior_share;

  std::uint32_t slot(std::uint32_t i) const { return first + i + (i < group_size ? 0 : gap); }
};

std::uint32_t own_slot(const Document& document, const Token& token) {
  const bool is_there = token.slot < document.size() &&
                        document.format.topic(document.slots()[token.slot]) == token.topic;
  return is_there ? token.slot : document.find(token.topic);
}

[[gnu::noinline]] Window two_groups(Document document, Token& token, float alpha,
                                    std::uint64_t seed) {
  Random random(seed);
  const auto groups = static_cast<std::uint32_t>(slice_count(document.size(), group_size));
  token.slot = own_slot(document, token);
  const auto others = static_cast<float>(document.format.count(document.slots()[token.slot]) - 1);
  const bool by_prior = fraction_of(random()) * (others + alpha) >= others;
  const std::uint32_t own = by_prior ? random() % groups : token.slot / group_size;
  const std::uint32_t other = (own + 1 + (random() % (groups - 1))) % groups;
  const std::uint32_t low = std::min(own, other) * group_size;
  const std::uint32_t high = std::max(own, other) * group_size;
  return {group_size + std::min(group_size, document.size() - high), low, high - low - group_size,
          2 / static_cast<float>(groups)};
}

/// Four running sums over a window, each of every fourth slot.
class RunningSums {
 public:
  void add_up(const Document& document, const Window& window, const float* weights, Topic own) {
    const SlotFormat format = document.format;
    const std::uint32_t mask = format.one() - 1;
    Floats sum{};
    const auto add = [&](std::uint32_t first) {
      const std::uint32_t* slots = document.slots() + first;
      const Slots four = document.four_from(first);
      // A comparison that holds is -1, which leaves the token out.
      Ints counts = std::bit_cast<Ints>(four >> format.bits) + ((four & mask) == own);
      counts = counts > 0 ? counts : 0;
      sum += __builtin_convertvector(counts, Floats) *
             Floats{weights[slots[0] & mask], weights[slots[1] & mask], weights[slots[2] & mask],
                    weights[slots[3] & mask]};
      return sum;
    };
    std::uint32_t i = 0;
    for (; i < window.size; i += Document::chunk) {
      sums_[i / quad] = add(window.slot(i));
      sums_[(i / quad) + 1] = add(window.slot(i) + quad);
    }
    count_ = i / quad;
    const float half = sum[0] + sum[1];
    before_ = Floats{0, sum[0], half, half + sum[2]};
    total_ = half + (sum[2] + sum[3]);
  }

  float total() const { return total_; }

  /// The place in the window at which the sums pass `target`. Rounding may put it past the end.
  std::uint32_t find(float target) const {
    const Floats rest = target - before_;
    Ints passed{};
    for (std::uint32_t i = 0; i < count_; i += 2) {
      passed -= (sums_[i] <= rest) + (sums_[i + 1] <= rest);
    }
    const Ints reached = rest >= 0;
    const int column = -(reached[1] + reached[2] + reached[3]);
    return (passed[column] * quad) + column;
  }

 private:
  std::array<Floats, 2 * group_size / quad> sums_;
  std::uint32_t count_;
  Floats before_;
  float total_;
};

/// Gives the token another topic, whose slot is as `Document::find` gives it.
[[gnu::always_inline]] inline void move(const Document& document, Token& token, std::uint32_t slot,
                                        Topic topic) {
  const std::uint32_t left = own_slot(document, token);
  if (slot == document.size()) {
    document.remove(left);
    slot = document.size();
    document.add(slot, topic);
  } else {
    document.add(slot, topic);
    document.remove(left);
    if (slot == document.size()) slot = left;
  }
  token.topic = topic;
  token.slot = slot;
}

class SparseDraw {
 public:
  static constexpr std::size_t lines = 3;

  static constexpr std::size_t width = 1;  // more were slower

  void begin(Document document, Token& token, auto& /*word*/, float alpha, std::uint64_t random) {
    random_ = random;
    window_ = document.size() <= 2 * group_size ? Window{document.size(), 0, 0, 1}
                                                : two_groups(document, token, alpha, random);
  }

  void weigh(Document document, const Token& token, auto& word, float alpha) {
    // Many tokens stay where they are, so the word's counts and its tree change only if need be.
    float& weight = word.weights[token.topic];
    const float with = std::exchange(weight, word.weight_without_one(token.topic));
    prior_ = alpha * window_.prior_share * (word.tree.total() - with + weight);
    sums_.add_up(document, window_, word.weights.data(), token.topic);
    weight = with;
  }

  void choose() {
    const float target = fraction_of(random_) * (sums_.total() + prior_);
    by_prior_ = target >= sums_.total();
    place_ = sums_.find(target);
  }

  void settle(Document document, Token& token, auto& word) const {
    if (by_prior_) {
      word.remove(token.topic);
      const auto topic = static_cast<Topic>(word.tree.draw(mix(random_)));
      word.add(topic);
      if (topic != token.topic) move(document, token, document.find(topic), topic);
    } else if (place_ < window_.size) {
      const std::uint32_t slot = window_.slot(place_);
      const Topic topic = document.format.topic(document.slots()[slot]);
      if (topic == token.topic) return;
      word.remove(token.topic);
      word.add(topic);
      move(document, token, slot, topic);
    }
  }

 private:
  RunningSums sums_;
  Window window_;
  std::uint64_t random_;
  float prior_;
  std::uint32_t place_;
  bool by_prior_;
};

}  // namespace

template <class Word>
void resample(Lane& lane, Runs runs, Desk<Word>& desk, SweepOptions options) {
  if (desk.words[0].weights.size() <= few_topics) return resample_few(lane, runs, desk, options);
  Convoy<SparseDraw, Word>(lane, desk, options).run(runs);
}

template void resample(Lane&, Runs, Desk<OpenWord>&, SweepOptions);
template void resample(Lane&, Runs, Desk<FixedWord>&, SweepOptions);

}  // namespace gasket::topic_models
