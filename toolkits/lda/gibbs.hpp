#pragma once

#include <gasket/toolkits/lda/lane.hpp>

#include <functional>

namespace gasket::topic_models {

/// With few topics, a thread has so many words open at once. With many, it has one.
inline constexpr std::size_t desk_size = 4;

/// What a thread needs to sample a lane. `Word` is OpenWord or FixedWord.
template <class Word>
struct Desk {
  explicit Desk(std::uint32_t topics) : words(topics <= few_topics ? desk_size : 1) {}

  std::vector<Word> words;
  /// Called before and after the tokens of the word with that rank.
  std::function<void(Word&, Index)> open;
  std::function<void(Word&, Index)> close;
};

struct SweepOptions {
  float alpha;
  std::uint64_t seed;  ///< of this sweep
};

/// Draws a new topic for each token of `runs`, with the result of doing so one by one.
template <class Word>
void resample(Lane& lane, Runs runs, Desk<Word>& desk, SweepOptions options);

}  // namespace gasket::topic_models
