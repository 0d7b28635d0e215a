#pragma once

#include <gasket/toolkits/lda/lane.hpp>
#include <gasket/toolkits/lda/model.hpp>

// Sums of the counts over several sweeps, whose mean is a better estimate than any one of them.

namespace gasket::topic_models {

/// These add to `sums`, which start with no rows.
void add_words(TopicRows& sums, const WordCounts& counts, const Corpus& corpus,
               std::uint32_t topics);
void add_documents(TopicRows& sums, Lane& lane, std::uint32_t topics);

/// From the sums of each lane. Collective.
DocumentTopics document_topics(const Graph& graph, const Corpus& corpus,
                               std::vector<TopicRows> sums);

}  // namespace gasket::topic_models
