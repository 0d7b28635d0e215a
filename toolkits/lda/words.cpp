#include <gasket/toolkits/lda/words.hpp>

#include <gasket/base/per_thread.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace gasket::topic_models {

WordCounts::WordCounts(const Corpus& corpus, std::uint32_t topics)
    : begin_(corpus.word_count() + 1), sizes_(corpus.word_count()) {
  for (Index word = 0; word < corpus.word_count(); ++word) {
    // Until it is settled, a token may stand for the topic that it has left as well.
    const std::uint64_t tokens = corpus.word_starts[word + 1] - corpus.word_starts[word];
    begin_[word + 1] = begin_[word] + std::min<std::uint64_t>(topics, 2 * tokens);
  }
  cells_.resize(begin_.back() + 1);
}

void WordCounts::settle(Index first, Index last, std::span<std::int64_t> topic_sizes) {
  PerThread<std::vector<std::int64_t>> changes;
  parallel_slices(last - first, 256, [&](std::size_t begin, std::size_t end) {
    std::vector<std::int64_t>& change = changes.mine();
    change.resize(topic_sizes.size());
    for (std::size_t word = first + begin; word < first + end; ++word) {
      Cell* kept = cells_.data() + begin_[word];
      std::uint32_t size = 0;
      for (const Cell cell : (*this)[word]) {
        change[cell.topic] += std::int64_t{cell.count} - cell.settled;
        kept[size] = {cell.topic, cell.count, cell.count};
        size += cell.count > 0 ? 1 : 0;
      }
      sizes_[word] = size;
    }
  });
  changes.for_each([&](const std::vector<std::int64_t>& change) {
    std::ranges::transform(change, topic_sizes, topic_sizes.begin(), std::plus());
  });
}

Bytes WordCounts::pack(Index first, Index last) const {
  Writer writer;
  for (Index word = first; word < last; ++word) {
    const std::span<const std::byte> cells = std::as_bytes((*this)[word]);
    writer(sizes_[word]);
    std::ranges::copy(cells, writer.extend(cells.size()));
  }
  return writer.take();
}

void WordCounts::unpack(Index first, Index last, Reader bytes) {
  for (Index word = first; word < last; ++word) {
    bytes(sizes_[word]);
    std::memcpy(&cells_[begin_[word]], bytes.take(sizes_[word], sizeof(Cell)),
                sizes_[word] * sizeof(Cell));
  }
}

void SumTree::reset(std::size_t leaves) {
  std::size_t size = 0;
  for (levels_ = 0; levels_ < 2 || leaves > 1; ++levels_) {
    starts_.at(levels_) = size;
    leaves = slice_count(leaves, width);
    size += leaves * width;
  }
  nodes_.assign(size, 0);
  total_ = 0;
}

void FixedWord::clear(std::uint32_t topics) {
  weights.assign(slice_count(topics, padding) * padding, 0);
  if (topics > few_topics) tree.reset(topics);
}

void OpenWord::reset(const Priors& priors, Index words, std::span<const std::int64_t> topic_sizes) {
  beta_ = static_cast<float>(priors.beta);
  all_betas_ = static_cast<float>(priors.beta * words);
  topic_sizes_ = topic_sizes;
  clear(priors.topics);
  states_.resize(priors.topics);
  listed_.resize(priors.topics);
  for (std::uint32_t topic = 0; topic < priors.topics; ++topic) put(topic, 0, 0);
}

inline void OpenWord::put(Topic topic, std::uint32_t count, std::uint32_t settled) {
  states_[topic] = {count, settled, static_cast<float>(topic_sizes_[topic] - settled) + all_betas_};
  set_weight(topic, weight_at(topic, count));
}

void OpenWord::open(const WordCounts& counts, Index word) {
  for (const auto [topic, count, settled] : counts[word]) {
    put(topic, count, settled);
    list(topic);
  }
}

void OpenWord::close(WordCounts& counts, Index word) {
  WordCounts::Cell* cells = &counts.cells_[counts.begin_[word]];
  std::uint32_t size = 0;
  for (const Topic topic : std::span(listed_).first(std::exchange(listed_count_, 0))) {
    const State& state = states_[topic];
    if (state.count > 0 || state.settled > 0) cells[size++] = {topic, state.count, state.settled};
    put(topic, 0, 0);
  }
  counts.sizes_[word] = size;
}

}  // namespace gasket::topic_models
