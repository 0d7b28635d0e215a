#pragma once

#include <gasket/toolkits/lda/lane.hpp>

namespace gasket::topic_models {

/// Draws a new topic for each of `tokens`, which are the open word's in `lane`.
void resample(Lane& lane, std::span<Token> tokens, OpenWord& word, float alpha, TokenRandom random);
void resample(Lane& lane, std::span<Token> tokens, FixedWord& word, float alpha, TokenRandom random);

}  // namespace gasket::topic_models
