#pragma once

#include <gasket/partition/graph.hpp>

#include <span>
#include <vector>

namespace gasket::topic_models {

/// So many tokens of a word in a document.
struct Entry {
  Index document;
  Index word;
  std::uint32_t count;
};

/// Each of a range of items' first token, and one past the last.
using TokenStarts = std::vector<std::uint64_t>;

/// The bounds of `parts` ranges of items with about as many tokens.
std::vector<Index> cut_evenly(const TokenStarts& starts, std::size_t parts);

/// A document-word graph, laid out anew so that each worker has a range of whole documents, and
/// about as many tokens as the others. Words go by their *rank*, the most frequent first.
struct Corpus {
  /// Collective. Throws InputError if it is no such graph, or a document has over `longest` tokens.
  /// The words that are `left_out`, in the order of their ids, get no tokens.
  Corpus(const Graph& graph, std::uint64_t longest, const std::vector<bool>& left_out = {});

  Index word_count() const { return static_cast<Index>(ranks.size()); }
  std::uint64_t token_count() const { return word_starts.back(); }

  std::vector<Index> ranks;  ///< of the words in the order of their ids
  TokenStarts word_starts;   ///< by rank, over all workers

  std::vector<Index> ranges;    ///< each worker's first document, then their number
  Index first_document;         ///< this worker's
  TokenStarts document_starts;  ///< from that one on
  Array<Entry> entries;         ///< in no order
};

/// The ids of all the graph's words, on every worker. Collective.
Ids words_of(const Graph& graph);

}  // namespace gasket::topic_models
