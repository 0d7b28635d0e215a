#pragma once

#include <gasket/engine/options.hpp>
#include <gasket/partition/graph.hpp>
#include <gasket/toolkits/lda/model.hpp>

#include <functional>
#include <optional>

namespace gasket {

struct LdaRound {
  std::uint64_t sweeps = 0;
  double seconds = 0;         ///< since the call began
  double log_likelihood = 0;  ///< of the words and their topics, for each token
  /// The topics as they stand. It is for worker 0, lasts as long as the call, and is not
  /// collective.
  std::function<TopicModel()> model;
};

struct LdaOptions {
  std::uint64_t topics = 50;
  std::optional<double> alpha;  ///< for each topic; by default 50 / topics, and at most 0.1
  double beta = 0.01;           ///< for each word
  /// Exactly so many sweeps. By default, until 50 of them raise the likelihood by less than the
  /// share `tolerance` of it.
  std::optional<std::uint64_t> iterations;
  double tolerance = 1e-3;
  /// In so many first sweeps, or all before the samples if that is fewer, beta falls to its value
  /// from a higher one. Rare words then change topics easily while the topics form.
  std::uint64_t warm_up = 100;
  /// The result is the mean of so many last sweeps, and at most of half of `iterations`.
  std::uint64_t samples = 10;
  /// Called on every worker after each tenth sweep, and after the last.
  std::function<void(const LdaRound&)> on_round;
};

struct LdaResult {
  TopicModel model;          ///< on worker 0
  DocumentTopics documents;  ///< a range of them, by id, on each worker in turn
  std::uint64_t tokens = 0;
  std::uint64_t sweeps = 0;
  double log_likelihood = 0;  ///< as in the last round
  bool converged = false;     ///< false if `max_supersteps` ended the run
};

/// Throws InputError if the options are out of range.
void check(const LdaOptions& options);

/// Topics by collapsed Gibbs sampling (Griffiths and Steyvers, 2004), on a bipartite graph from
/// documents to words whose weights are counts. Load it with `keep_repeats`, so that repeated rows
/// add up. The result is the same on any number of workers and threads.
LdaResult lda(const Graph& graph, const LdaOptions& options = {}, const RunOptions& run = {});

}  // namespace gasket
