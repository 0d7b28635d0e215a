#include <gasket/toolkits/lda/lane.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/base/radix_sort.hpp>

#include <optional>
#include <utility>

namespace gasket::topic_models {

Lane::Lane(const Corpus& corpus, Index first, Index last, Array<Entry> entries,
           std::uint32_t topics)
    : format_(topics), first_index_(corpus.first_document + first), places_(last - first) {
  const std::uint64_t* starts = &corpus.document_starts[first];
  std::size_t lines = 0;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    places_[i] = static_cast<std::uint32_t>(lines);
    const std::size_t slots =
        topics <= few_topics ? topics : std::min<std::size_t>(topics, starts[i + 1] - starts[i]);
    const std::size_t chunks = slice_count(slots, Document::chunk);
    lines += slice_count(Document::header + (chunks * Document::chunk), alignment);
  }
  if (lines > no_index)
    throw InputError("a thread's documents take over 256 GiB; use more threads");
  constexpr std::size_t spare_lines = 8;  // for prefetching
  memory_.assign((lines + spare_lines) * alignment, 0);
  for (Index i = 0; i < places_.size(); ++i) {
    document(i).memory[0] = first_index_ + i;
    document(i).size() = topics <= few_topics ? topics : 0;
  }

  const auto bits = [](std::size_t count) { return static_cast<int>(std::bit_width(count)); };
  const int document_bits = bits(places_.size());
  radix_sort(entries, document_bits + bits(corpus.word_count()), [&](const Entry& entry) {
    return std::uint64_t{entry.word} << document_bits | (entry.document - first_index_);
  });
  tokens_.assign(starts[last - first] - starts[0] + lookahead, {});
  std::size_t filled = 0;
  for (const auto [index, word, repeats] : entries) {
    if (repeats == 0) continue;
    if (runs_.empty() || runs_.back().word != word) runs_.push_back({word, 0, filled});
    runs_.back().size += repeats;
    for (std::uint32_t i = 0; i < repeats; ++i) {
      tokens_[filled++].place = places_[index - first_index_];
    }
  }
}

void Lane::count(Token& token, Topic topic) {
  const Document holder = at(token.place);
  token.topic = topic;
  if (format_.bits == 0) {
    ++holder.slots()[topic];
  } else {
    token.slot = holder.find(topic);
    holder.add(token.slot, topic);
  }
}

void Lane::assign_at_random(std::uint32_t topics, std::uint64_t seed) {
  for (const Run& run : runs_) {
    TokenRandom random(seed, run.word);
    for (Token& token : tokens_of(run)) {
      count(token, ((random.next(at(token.place).index()) >> 32) * topics) >> 32);
    }
  }
}

void Lane::save(std::span<SavedDocument> saved) {
  for (std::size_t i = 0; i < places_.size() && format_.bits > 0; ++i) {
    for (const std::uint32_t slot : std::span(document(i).slots(), document(i).size())) {
      saved[i][0].push_back(format_.topic(slot));
    }
  }
  for (const Token& token : all_tokens()) {
    saved[at(token.place).index() - first_index_][1].push_back(token.topic);
  }
}

void Lane::restore(std::span<const SavedDocument> saved) {
  for (std::size_t i = 0; i < places_.size() && format_.bits > 0; ++i) {
    document(i).size() = static_cast<std::uint32_t>(saved[i][0].size());
    std::ranges::copy(saved[i][0], document(i).slots());
  }
  std::vector<std::uint32_t> taken(places_.size());
  for (Token& token : all_tokens()) {
    const Index i = at(token.place).index() - first_index_;
    count(token, saved[i][1].at(taken[i]++));
  }
}

std::vector<Lane> make_lanes(Corpus& corpus, std::uint32_t topics) {
  const std::vector<Index> starts = cut_evenly(corpus.document_starts, thread_count());
  std::vector<Array<Entry>> parts(starts.size() - 1);
  std::vector<std::uint32_t> lane_of(starts.back());
  for (std::size_t lane = 0; lane < parts.size(); ++lane) {
    std::fill(lane_of.begin() + starts[lane], lane_of.begin() + starts[lane + 1], lane);
    parts[lane].reserve(corpus.entries.size() / parts.size() * 5 / 4);
  }
  for (const Entry& entry : std::exchange(corpus.entries, {})) {
    parts[lane_of[entry.document - corpus.first_document]].push_back(entry);
  }
  std::vector<std::optional<Lane>> made(parts.size());
  parallel_tasks(parts.size(), [&](std::size_t lane) {
    made[lane].emplace(corpus, starts[lane], starts[lane + 1], std::move(parts[lane]), topics);
  });
  std::vector<Lane> lanes;
  lanes.reserve(made.size());
  for (std::optional<Lane>& lane : made) lanes.push_back(std::move(*lane));
  return lanes;
}

}  // namespace gasket::topic_models
