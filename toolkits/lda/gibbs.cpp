// A token's topic k has the weight (n_dk + alpha) * p(word | k), with the token left out of the
// counts. The part with n_dk is summed over the document's topics, and the part with alpha is drawn
// from the word's tree, as in F+LDA (Yu et al., 2015).
//
// That sum would grow with the topics of a long document. So its slots are taken in groups, each
// with an equal share of the prior, and a token is drawn among its own group and one other. This is
// a blocked Gibbs step on topic and group together, which leaves the posterior as it is.

#include <gasket/toolkits/lda/gibbs.hpp>

#include <gasket/base/parallel.hpp>

namespace gasket::topic_models {
namespace {

using Floats [[gnu::vector_size(16)]] = float;
using Ints [[gnu::vector_size(16)]] = std::int32_t;

constexpr std::uint32_t quad = 4;
constexpr std::uint32_t group_size = 64;

float fraction_of(std::uint64_t random) { return static_cast<float>(random >> 40) * 0x1p-24F; }

/// The slots among which a token is drawn: `size` of them, with a gap after the first group.
struct Window {
  std::uint32_t size;
  std::uint32_t first = 0;
  std::uint32_t gap = 0;
  float prior_share = 1;

  std::uint32_t slot(std::uint32_t i) const { return first + i + (i < group_size ? 0 : gap); }
};

std::uint32_t own_slot(const Document& document, const Token& token) {
  const bool is_there =
      token.slot < document.size() && document.format.topic(document.slots()[token.slot]) == token.topic;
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
  RunningSums(const Document& document, const Window& window, const float* weights, Topic own) {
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
[[gnu::always_inline]] inline void move(const Document& document, Token& token, std::uint32_t slot, Topic topic) {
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

template <class Word>
void resample_tokens(Lane& lane, std::span<Token> tokens, Word& word, float alpha,
                     TokenRandom random) {
  float* weights = word.weights.data();
  for (Token& token : tokens) {
    __builtin_prefetch(lane.at((&token)[Lane::lookahead].place).memory);
    const Document document = lane.at(token.place);
    const std::uint64_t bits = random.next(document.index());
    Window window = {document.size()};
    if (window.size > 2 * group_size) window = two_groups(document, token, alpha, bits);

    // Most tokens stay where they are, so the word's counts and its tree change only if need be.
    const Topic own = token.topic;
    const float with = weights[own];
    const float without = word.weight_without_one(own);
    const float prior = alpha * window.prior_share * (word.tree.total() - with + without);
    weights[own] = without;
    const RunningSums sums(document, window, weights, own);
    weights[own] = with;

    const float target = fraction_of(bits) * (sums.total() + prior);
    if (target < sums.total()) {
      const std::uint32_t place = sums.find(target);
      if (place >= window.size) continue;
      const std::uint32_t slot = window.slot(place);
      const Topic topic = document.format.topic(document.slots()[slot]);
      if (topic == own) continue;
      word.remove(own);
      word.add(topic);
      move(document, token, slot, topic);
    } else {
      word.remove(own);
      const auto topic = static_cast<Topic>(word.tree.draw(mix(bits)));
      word.add(topic);
      if (topic != own) move(document, token, document.find(topic), topic);
    }
  }
}

}  // namespace

void resample(Lane& lane, std::span<Token> tokens, OpenWord& word, float alpha,
              TokenRandom random) {
  resample_tokens(lane, tokens, word, alpha, random);
}

void resample(Lane& lane, std::span<Token> tokens, FixedWord& word, float alpha,
              TokenRandom random) {
  resample_tokens(lane, tokens, word, alpha, random);
}

}  // namespace gasket::topic_models
