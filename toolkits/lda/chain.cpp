#include <gasket/toolkits/lda/chain.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>

#include <cmath>
#include <numeric>

namespace gasket::topic_models {
namespace {

/// A lane waits for its first block, so there are many for each, unless they would be tiny.
constexpr std::size_t blocks_per_lane = 32;
constexpr std::size_t least_cell_tokens = 2048;

/// The smaller the topics, the more their sizes change within a sweep. Large ones need one stage.
std::size_t stage_count(const Corpus& corpus, const Priors& priors) {
  const double mean_size = static_cast<double>(corpus.token_count()) / priors.topics;
  return static_cast<std::size_t>(
      std::clamp(256 / (mean_size + (priors.beta * corpus.word_count())), 1.0, 32.0));
}

/// log(prior * (prior + 1) * ... * (prior + count - 1)) as an integer, so that a sum of them does
/// not depend on its order.
class LogRising {
 public:
  static constexpr double unit = 0x1p-20;

  explicit LogRising(double prior) : prior_(prior), base_(log_gamma(prior)) {
    for (std::size_t count = 0; count < small_.size(); ++count) small_[count] = compute(count);
  }

  std::int64_t operator()(std::uint64_t count) const {
    return count < small_.size() ? small_[count] : compute(count);
  }

 private:
  static double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);  // std::lgamma writes to a global
  }
  std::int64_t compute(std::uint64_t count) const {
    return std::llround((log_gamma(prior_ + static_cast<double>(count)) - base_) / unit);
  }

  double prior_;
  double base_;
  std::array<std::int64_t, 256> small_;
};

}  // namespace

Chain::Chain(Cluster& cluster, Corpus& corpus, const Priors& priors, std::uint64_t seed)
    : cluster_(&cluster),
      corpus_(&corpus),
      priors_(priors),
      seed_(seed),
      lanes_(make_lanes(corpus, priors.topics)),
      desks_(lanes_.size(), Desk<OpenWord>(priors.topics)),
      words_(corpus, priors.topics),
      topic_sizes_(priors.topics) {
  for (Desk<OpenWord>& desk : desks_) {
    desk.open = [this](OpenWord& word, Index rank) { word.open(words_, rank); };
    desk.close = [this](OpenWord& word, Index rank) { word.close(words_, rank); };
  }
  const std::size_t all_lanes = all_reduce(cluster, lanes_.size());
  const std::size_t stages = stage_count(corpus, priors);
  const std::size_t cells = corpus.token_count() / stages / all_lanes / least_cell_tokens;
  blocks_per_stage_ = std::clamp<std::size_t>(cells, 1, 1 + (blocks_per_lane * (all_lanes - 1)));
  blocks_ = cut_evenly(corpus.word_starts, stages * blocks_per_stage_);
}

void Chain::start() {
  parallel_tasks(lanes_.size(), [&](std::size_t lane) {
    lanes_[lane].assign_at_random(priors_.topics, Random(seed_, 0)());
  });
  count_words();
}

void Chain::restore(std::span<const SavedDocument> saved) {
  parallel_tasks(lanes_.size(), [&](std::size_t lane) {
    lanes_[lane].restore(saved.subspan(lanes_[lane].first_index() - corpus_->first_document));
  });
  count_words();
}

std::vector<SavedDocument> Chain::save() {
  std::vector<SavedDocument> saved(corpus_->document_starts.size() - 1);
  parallel_tasks(lanes_.size(), [&](std::size_t lane) {
    lanes_[lane].save(
        std::span(saved).subspan(lanes_[lane].first_index() - corpus_->first_document));
  });
  return saved;
}

void Chain::count_words() {
  pass_words(priors_, [](Lane& lane, Runs runs, Desk<OpenWord>& desk) {
    OpenWord& word = desk.words[0];
    for (const Run& run : runs) {
      desk.open(word, run.word);
      for (const Token& token : lane.tokens_of(run)) word.add(token.topic);
      desk.close(word, run.word);
    }
  });
}

void Chain::sweep(std::uint64_t number, double beta) {
  const SweepOptions options = {static_cast<float>(priors_.alpha), Random(seed_, number)()};
  pass_words(
      {priors_.topics, priors_.alpha, beta},
      [&](Lane& lane, Runs runs, Desk<OpenWord>& desk) { resample(lane, runs, desk, options); });
}

void Chain::pass_words(const Priors& priors, const Visit& visit) {
  for (std::size_t first = 0; first + 1 < blocks_.size(); first += blocks_per_stage_) {
    const auto bounds = std::span(blocks_).subspan(first, blocks_per_stage_ + 1);
    if (bounds.front() == bounds.back()) continue;
    parallel_tasks(desks_.size(), [&](std::size_t lane) {
      for (OpenWord& word : desks_[lane].words) {
        word.reset(priors, corpus_->word_count(), topic_sizes_);
      }
    });
    pass_blocks(bounds, visit);
    if (cluster_->rank() == 0) {
      for (std::size_t block = 0; block < blocks_per_stage_ && cluster_->size() > 1; ++block) {
        receive(cluster_->size() - 1, bounds[block], bounds[block + 1]);
      }
      words_.settle(bounds.front(), bounds.back(), topic_sizes_);
    }
    topic_sizes_ = broadcast(*cluster_, std::move(topic_sizes_));
  }
}

void Chain::receive(int peer, Index first, Index last) {
  const Message counts = cluster_->receive(peer, Channel::collective);
  words_.unpack(first, last, Reader(counts.bytes));
}

void Chain::pass_blocks(std::span<const Index> bounds, const Visit& visit) {
  const std::size_t blocks = bounds.size() - 1;
  const int rank = cluster_->rank();
  for (std::size_t step = 0; step + 1 < blocks + lanes_.size(); ++step) {
    if (rank > 0 && step < blocks) receive(rank - 1, bounds[step], bounds[step + 1]);
    parallel_tasks(lanes_.size(), [&](std::size_t lane) {
      if (step < lane || step - lane >= blocks) return;
      const std::size_t block = step - lane;
      visit(lanes_[lane], lanes_[lane].runs(bounds[block], bounds[block + 1]), desks_[lane]);
    });
    if (cluster_->size() > 1 && step + 1 >= lanes_.size()) {
      const std::size_t done = step + 1 - lanes_.size();
      cluster_->send((rank + 1) % cluster_->size(), Channel::collective,
                     words_.pack(bounds[done], bounds[done + 1]));
    }
  }
}

double Chain::log_likelihood() {
  const LogRising in_document(priors_.alpha);
  const LogRising of_document(priors_.alpha * priors_.topics);
  std::vector<std::int64_t> sums(lanes_.size());
  parallel_tasks(lanes_.size(), [&](std::size_t lane) {
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < lanes_[lane].document_count(); ++i) {
      const Document document = lanes_[lane].document(i);
      std::uint64_t length = 0;
      for (const std::uint32_t slot : std::span(document.slots(), document.size())) {
        sum += in_document(document.format.count(slot));
        length += document.format.count(slot);
      }
      sum -= of_document(length);
    }
    sums[lane] = sum;
  });
  std::int64_t sum = std::accumulate(sums.begin(), sums.end(), std::int64_t{0});
  if (cluster_->rank() == 0) {
    const LogRising in_topic(priors_.beta);
    const LogRising of_topic(priors_.beta * corpus_->word_count());
    for (Index word = 0; word < corpus_->word_count(); ++word) {
      for (const WordCounts::Cell& cell : words_[word]) sum += in_topic(cell.count);
    }
    for (const std::int64_t size : topic_sizes_) sum -= of_topic(size);
  }
  return static_cast<double>(all_reduce(*cluster_, sum)) * LogRising::unit;
}

}  // namespace gasket::topic_models
