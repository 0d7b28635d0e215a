// With few topics it is quicker to weigh them all, in vectors and with no branch, than to pick out
// those of the document.

#include <gasket/toolkits/lda/convoy.hpp>
#include <gasket/toolkits/support/lanes.hpp>

#include <utility>

namespace gasket::topic_models {
namespace few {

using simd::lane_count;
using simd::Lanes;
using Integers = simd::Bits;

/// Each element plus those before it.
inline Lanes running_sums(Lanes x) {
#ifdef __AVX__
  x += Lanes{0, x[0], 0, x[2], 0, x[4], 0, x[6]};
  x += Lanes{0, 0, x[1], x[1], 0, 0, x[5], x[5]};
  return x + Lanes{0, 0, 0, 0, x[3], x[3], x[3], x[3]};
#else
  x += Lanes{0, x[0], 0, x[2]};
  return x + Lanes{0, 0, x[1], x[1]};
#endif
}

/// The topics lie in rows of one vector each, and are drawn column by column.
template <std::size_t chunks>
class Draw {
 public:
  static constexpr std::size_t lines = (chunks / 2) + 1;

  static constexpr std::size_t width = desk_size;

  void begin(Document document, const Token& token, auto& word, float /*alpha*/,
             std::uint64_t random) {
    --document.slots()[token.topic];
    word.remove(token.topic);
    fraction_ = fraction_of(random);
  }

  void weigh(Document document, const Token& /*token*/, const FixedWord& word, float alpha) {
    const float* weights = word.weights.data();
    Lanes sum{};
    for (std::size_t row = 0; row < rows; ++row) {
      Integers counts;
      std::memcpy(&counts, document.slots() + (row * lane_count), sizeof counts);
      sum += (__builtin_convertvector(counts, Lanes) + alpha) *
             simd::load(weights + (row * lane_count));
      sums_[row] = sum;
    }
  }

  void choose() {
    const Lanes through = running_sums(sums_.back());
    const Lanes rest = (fraction_ * through[lane_count - 1]) - (through - sums_.back());
    Integers reached = Lanes{} <= rest;  // -1 where it holds
    for (std::size_t row = 0; row + 1 < rows; ++row) reached += sums_[row] <= rest;
    place_ = static_cast<int>(-simd::sum(__builtin_convertvector(reached, Lanes))) - 1;
  }

  void settle(Document document, Token& token, auto& word) const {
    const std::uint32_t topic = (place_ % rows * lane_count) + (place_ / rows);
    if (topic < document.size()) token.topic = topic;  // which only rounding prevents
    ++document.slots()[token.topic];
    word.add(token.topic);
  }

 private:
  static constexpr std::uint32_t rows = chunks * Document::chunk / lane_count;

  std::array<Lanes, rows> sums_;
  float fraction_;
  std::uint32_t place_;
};

template <class Word, std::size_t chunks>
void resample(Lane& lane, Runs runs, Desk<Word>& desk, SweepOptions options) {
  Convoy<Draw<chunks>, Word>(lane, desk, options).run(runs);
}

template <class Word, std::size_t... less_one>
constexpr auto by_chunks(std::index_sequence<less_one...> /*chunks*/) {
  return std::array{resample<Word, less_one + 1>...};
}

}  // namespace few

template <class Word>
void resample_few(Lane& lane, Runs runs, Desk<Word>& desk, SweepOptions options) {
  static constexpr auto kernels =
      few::by_chunks<Word>(std::make_index_sequence<few_topics / Document::chunk>());
  kernels[(desk.words[0].weights.size() / Document::chunk) - 1](lane, runs, desk, options);
}

template void resample_few(Lane&, Runs, Desk<OpenWord>&, SweepOptions);
template void resample_few(Lane&, Runs, Desk<FixedWord>&, SweepOptions);

}  // namespace gasket::topic_models
