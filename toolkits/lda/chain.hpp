#pragma once

#include <gasket/toolkits/lda/gibbs.hpp>

#include <functional>

namespace gasket::topic_models {

/// The topic of every token, and the counts that follow from them.
///
/// A sweep takes the tokens word by word, and within a word document by document. A token's draw
/// needs only those before it in its word and in its document, so the sweep is a wavefront: each
/// lane keeps its documents, and blocks of words pass from lane to lane and from worker to worker.
/// The result is that of one thread. Only the topics' sizes lag: they are settled after each of the
/// sweep's stages, at worker 0, which holds the words' counts in between.
///
/// Whatever is not const is collective.
class Chain {
 public:
  /// Takes the corpus's entries. `start` or `restore` comes next.
  Chain(Cluster& cluster, Corpus& corpus, const Priors& priors, std::uint64_t seed);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  void start();
  /// These are for this worker's documents.
  void restore(std::span<const SavedDocument> saved);
  std::vector<SavedDocument> save();

  /// `number` is from 1, and chooses the random numbers.
  void sweep(std::uint64_t number, double beta);

  /// log p(words, topics).
  double log_likelihood();

  std::span<Lane> lanes() { return lanes_; }
  /// On worker 0.
  const WordCounts& words() const { return words_; }

 private:
  using Visit = std::function<void(Lane&, Runs, Desk<OpenWord>&)>;

  void count_words();
  void pass_words(const Priors& priors, const Visit& visit);
  void pass_blocks(std::span<const Index> bounds, const Visit& visit);
  void receive(int peer, Index first, Index last);

  Cluster* cluster_;
  const Corpus* corpus_;
  Priors priors_;
  std::uint64_t seed_;
  std::vector<Lane> lanes_;
  std::vector<Desk<OpenWord>> desks_;  // one for each lane
  std::vector<Index> blocks_;          // their bounds, in ranks
  std::size_t blocks_per_stage_ = 0;
  WordCounts words_;
  std::vector<std::int64_t> topic_sizes_;
};

}  // namespace gasket::topic_models
