#include <gasket/toolkits/lda/infer.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/graph/vocabulary.hpp>
#include <gasket/toolkits/lda/gibbs.hpp>
#include <gasket/toolkits/lda/means.hpp>

#include <tsl/robin_map.h>

namespace gasket {
namespace topic_models {
namespace {

/// The model's word for each of the graph's, or no_index.
std::vector<Index> match_words(const Graph& graph, const TopicModel& model) {
  const Ids words = words_of(graph);
  std::vector<Index> matches(words.size(), no_index);
  if (words.kind() == IdKind::names && model.names.size() > 0) {
    tsl::robin_map<std::string_view, Index> named;
    for (Index word = 0; word < model.names.size(); ++word)
      named.emplace(model.names.name(word), word);
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (const auto found = named.find(words.name(i)); found != named.end()) {
        matches[i] = found->second;
      }
    }
    return matches;
  }
  // UCI and LDA-C give the words of one vocabulary different numbers.
  const std::optional<std::uint64_t> first = first_word_of(graph.report().description);
  const bool shifts = first && model.first_word && words.kind() == IdKind::numbers;
  for (std::size_t i = 0; i < words.size(); ++i) {
    matches[i] = model.words.find(
        shifts ? std::to_string(words.number(i) - *first + *model.first_word) : words.text(i));
  }
  return matches;
}

/// A desk whose words get their weights from a model, which has them at `by_rank`.
Desk<FixedWord> desk_for(const TopicModel& model, std::span<const double> topic_sizes,
                         std::span<const Index> by_rank) {
  const double all_betas = model.beta * static_cast<double>(model.words.size());
  const auto set = [=, beta = model.beta](FixedWord& word, std::uint32_t topic, double count) {
    word.set_weight(topic, static_cast<float>((count + beta) / (topic_sizes[topic] + all_betas)));
  };
  const auto setting = [=, &rows = model.counts](bool counted) {
    return [=, &rows](FixedWord& word, Index rank) {
      for (std::size_t i = rows.begin[by_rank[rank]]; i < rows.begin[by_rank[rank] + 1]; ++i) {
        set(word, rows.topics[i], counted ? rows.values[i] : 0);
      }
    };
  };
  Desk<FixedWord> desk(model.topics);
  desk.open = setting(true);
  desk.close = setting(false);
  for (FixedWord& word : desk.words) {
    word.clear(model.topics);
    for (std::uint32_t topic = 0; topic < model.topics; ++topic) set(word, topic, 0);
  }
  return desk;
}

Inference infer(const Graph& graph, const TopicModel& model, const InferenceOptions& options) {
  const std::vector<Index> matches = match_words(graph, model);
  std::vector<bool> unknown(matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i) unknown[i] = matches[i] == no_index;
  Corpus corpus(graph, SlotFormat(model.topics).largest_count(), unknown);
  std::vector<Index> by_rank(matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i) by_rank[corpus.ranks[i]] = matches[i];

  const std::vector<double> topic_sizes = model.topic_sizes();
  std::vector<Lane> lanes = make_lanes(corpus, model.topics);
  std::vector<TopicRows> sums(lanes.size());
  parallel_tasks(lanes.size(), [&](std::size_t task) {
    Lane& lane = lanes[task];
    Desk<FixedWord> desk = desk_for(model, topic_sizes, by_rank);
    lane.assign_at_random(model.topics, Random(options.seed, 0)());
    for (std::uint64_t sweep = 1; sweep <= options.burn_in + options.samples; ++sweep) {
      resample(lane, lane.runs(), desk,
               {static_cast<float>(model.alpha), Random(options.seed, sweep)()});
      if (sweep > options.burn_in) add_documents(sums[task], lane, model.topics);
    }
  });
  return {document_topics(graph, corpus, std::move(sums)), corpus.token_count(),
          static_cast<std::uint64_t>(std::ranges::count(matches, no_index))};
}

}  // namespace
}  // namespace topic_models

Inference infer_topics(const Graph& graph, const TopicModel& model,
                       const InferenceOptions& options) {
  if (options.samples == 0) throw InputError("inference needs at least one sample");
  if (model.counts.size() != model.words.size()) {
    throw InputError("the model has no counts on this worker; save it, and load it on each");
  }
  return topic_models::infer(graph, model, options);
}

}  // namespace gasket
