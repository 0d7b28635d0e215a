#pragma once

#include <gasket/engine/checkpoint/state.hpp>
#include <gasket/partition/graph.hpp>

#include <cstdint>
#include <span>
#include <vector>

// State as rows: a key that names a vertex or an edge on any cut, and then each field's element.

namespace gasket::detail {

/// One worker's rows of one kind, in their local order.
struct Table {
  std::uint64_t order = 0;  ///< a checksum of the keys
  std::vector<Bytes> chunks;

  void serialize(auto& archive) { archive(order, chunks); }
};

/// What one worker saves.
struct Part {
  Table vertices;
  Table edges;
  std::vector<Bytes> shards;  ///< one for each field that is `in_shards`

  void serialize(Writer& writer) { writer(vertices, edges, shards); }
  void serialize(Reader& reader) {
    reader(vertices, edges);
    if (!reader.empty()) reader(shards);  // parts from before tables end here
  }
};

Part save_rows(const Graph& graph, const SavedState& state);

/// Each worker brings some of the saved parts. Where each has its own, from the same cut, no row
/// moves. Collective.
void restore_rows(const Graph& graph, const SavedState& state, std::vector<Part> parts);

/// These two are collective.
std::vector<Bytes> save_shards(const SavedState& state);
void restore_shards(const SavedState& state, std::span<Part> parts);

Bytes save_shared(const SavedState& state);
void restore_shared(const SavedState& state, const Bytes& row);

}  // namespace gasket::detail
