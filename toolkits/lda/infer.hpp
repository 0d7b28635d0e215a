#pragma once

#include <gasket/partition/graph.hpp>
#include <gasket/toolkits/lda/model.hpp>

namespace gasket {

struct InferenceOptions {
  std::uint64_t burn_in = 30;  ///< sweeps
  std::uint64_t samples = 30;  ///< the sweeps after those, whose mean is the result
  std::uint64_t seed = 1;
};

struct Inference {
  DocumentTopics documents;  ///< a range of them, by id, on each worker in turn
  std::uint64_t tokens = 0;  ///< of words that the model has
  std::uint64_t unknown_words = 0;
};

/// The topics of new documents, in a graph as for `lda`, by Gibbs sampling with the model held
/// fixed. Every worker brings the model. Words that are names are looked up in its vocabulary, if
/// it has one. Those that it lacks are passed over.
Inference infer_topics(const Graph& graph, const TopicModel& model,
                       const InferenceOptions& options = {});

}  // namespace gasket
