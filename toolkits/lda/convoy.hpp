#pragma once

#include <gasket/toolkits/lda/gibbs.hpp>

// A draw is one long chain of steps that wait for each other, and the next draw of the same word
// waits for it. So a thread takes several words through the documents at once, each behind those
// before it, and does each step for all of them in turn. No draw sees anything that it would not
// see in plain order.

namespace gasket::topic_models {

/// From 0 to 1.
inline float fraction_of(std::uint64_t random) {
  return static_cast<float>(random >> 40) * 0x1p-24F;
}

/// A `Draw` takes a token through `begin`, `weigh`, `choose` and `settle`. It says how many words
/// go at once, as its `width`, and how many `lines` of a document to fetch ahead.
template <class Draw, class Word>
class Convoy {
 public:
  Convoy(Lane& lane, Desk<Word>& desk, SweepOptions options)
      : lane_(lane), desk_(desk), options_(options) {
    for (std::size_t i = 0; i < Draw::width; ++i) cursors_[i].word = &desk.words[i];
  }

  void run(Runs runs) {
    for (const Run& run : runs) {
      Cursor& cursor = cursors_[count_++];
      const std::span<Token> tokens = lane_.tokens_of(run);
      cursor = {tokens.data(), tokens.data() + tokens.size(), cursor.word, run.word,
                TokenRandom(options_.seed, run.word)};
      desk_.open(*cursor.word, run.word);
      if (count_ == Draw::width) finish_a_word();
    }
    while (count_ > 0) finish_a_word();
  }

 private:
  struct Cursor {
    Token* token = nullptr;
    Token* end = nullptr;
    Word* word = nullptr;
    Index rank = 0;
    TokenRandom random{0, 0};
  };

  void finish_a_word() {
    while (!step()) {
    }
    for (std::size_t i = count_; i-- > 0;) {
      if (cursors_[i].token != cursors_[i].end) continue;
      desk_.close(*cursors_[i].word, cursors_[i].rank);
      for (std::size_t j = i + 1; j < count_; ++j) std::swap(cursors_[j - 1], cursors_[j]);
      --count_;
    }
  }

  /// Returns whether a word has come to its end.
  bool step() {
    std::array<Cursor*, Draw::width> free;
    std::size_t count = 0;
    std::uint32_t hindmost = no_index;
    for (Cursor& cursor : std::span(cursors_).first(count_)) {
      free[count] = &cursor;
      count += cursor.token->place < hindmost ? 1 : 0;
      hindmost = std::min(hindmost, cursor.token->place);
    }
    return draw_for(std::span(free).first(Draw::width == 1 ? 1 : count));
  }

  bool draw_for(std::span<Cursor*> cursors) {
    std::array<Draw, Draw::width> draws;
    const auto document = [&](std::size_t i) { return lane_.at(cursors[i]->token->place); };
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      Cursor& cursor = *cursors[i];
      lane_.prefetch(cursor.token[Lane::lookahead].place, Draw::lines);
      draws[i].begin(document(i), *cursor.token, *cursor.word, options_.alpha,
                     cursor.random.next(document(i).index()));
    }
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      draws[i].weigh(document(i), *cursors[i]->token, *cursors[i]->word, options_.alpha);
    }
    for (std::size_t i = 0; i < cursors.size(); ++i) draws[i].choose();
    bool ended = false;
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      Cursor& cursor = *cursors[i];
      draws[i].settle(document(i), *cursor.token, *cursor.word);
      ++cursor.token;
      ended |= cursor.token == cursor.end;
    }
    return ended;
  }

  Lane& lane_;
  Desk<Word>& desk_;
  SweepOptions options_;
  std::array<Cursor, desk_size> cursors_;
  std::size_t count_ = 0;
};

/// `resample` for up to `few_topics`.
template <class Word>
void resample_few(Lane& lane, Runs runs, Desk<Word>& desk, SweepOptions options);

}  // namespace gasket::topic_models
