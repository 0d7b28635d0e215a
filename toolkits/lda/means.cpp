#include <gasket/toolkits/lda/means.hpp>

#include <numeric>
#include <utility>

namespace gasket::topic_models {
namespace {

/// Adds up one row of counts by topic, in time that does not depend on the topics.
class RowSum {
 public:
  explicit RowSum(std::uint32_t topics) : sums_(topics), used_(topics + 1) {}

  void add(std::uint32_t topic, float value) {
    used_[used_count_] = topic;
    used_count_ += sums_[topic] == 0 && value > 0 ? 1 : 0;
    sums_[topic] += value;
  }

  /// Makes the sums the next row of `rows`, and starts again.
  void finish(TopicRows& rows) {
    const std::size_t start = rows.topics.size();
    rows.topics.resize(start + used_count_);
    rows.values.resize(start + used_count_);
    for (std::size_t i = 0; i < used_count_; ++i) {
      rows.topics[start + i] = used_[i];
      rows.values[start + i] = std::exchange(sums_[used_[i]], 0);
    }
    rows.end_row();
    used_count_ = 0;
  }

 private:
  std::vector<float> sums_;
  std::vector<std::uint32_t> used_;
  std::size_t used_count_ = 0;
};

/// `add(row, sum)` gives each row of the sample.
template <class Add>
void add_sample(TopicRows& sums, std::size_t rows, std::uint32_t topics, const Add& add) {
  TopicRows next;
  next.topics.reserve(sums.topics.size() * 3 / 2);
  next.values.reserve(sums.topics.size() * 3 / 2);
  RowSum sum(topics);
  for (std::size_t row = 0; row < rows; ++row) {
    if (sums.size() > 0) {
      for (std::size_t i = sums.begin[row]; i < sums.begin[row + 1]; ++i) {
        sum.add(sums.topics[i], sums.values[i]);
      }
    }
    add(row, sum);
    sum.finish(next);
  }
  sums = std::move(next);
}

}  // namespace

void add_words(TopicRows& sums, const WordCounts& counts, const Corpus& corpus,
               std::uint32_t topics) {
  add_sample(sums, corpus.word_count(), topics, [&](std::size_t word, RowSum& sum) {
    for (const WordCounts::Cell& cell : counts[corpus.ranks[word]]) {
      sum.add(cell.topic, static_cast<float>(cell.count));
    }
  });
}

void add_documents(TopicRows& sums, Lane& lane, std::uint32_t topics) {
  add_sample(sums, lane.document_count(), topics, [&](std::size_t row, RowSum& sum) {
    const Document document = lane.document(row);
    for (std::uint32_t slot = 0; slot < document.size(); ++slot) {
      sum.add(document.topic_in(slot),
              static_cast<float>(document.format.count(document.slots()[slot])));
    }
  });
}

DocumentTopics document_topics(const Graph& graph, const Corpus& corpus,
                               std::vector<TopicRows> sums) {
  TopicRows shares;
  for (TopicRows& of_lane : sums) shares.append(std::exchange(of_lane, {}));
  for (std::size_t row = 0; row < shares.size(); ++row) {
    const std::span values(shares.values.data() + shares.begin[row],
                           shares.values.data() + shares.begin[row + 1]);
    const double total = std::accumulate(values.begin(), values.end(), 0.0);
    for (float& value : values) value = static_cast<float>(value / total);
  }
  shares.sort();
  std::vector<Index> indices(shares.size());
  std::iota(indices.begin(), indices.end(), corpus.first_document);
  return {graph.directory().spellings_of(graph.cluster(), indices), std::move(shares)};
}

}  // namespace gasket::topic_models
