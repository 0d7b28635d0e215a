#pragma once

#include <gasket/graph/output_file.hpp>
#include <gasket/partition/graph.hpp>

#include <string>
#include <vector>

namespace gasket {

/// What writing a graph has left to do or to say.
struct EdgeOutput {
  std::vector<std::string> notes;
  /// Text that goes beside the file, with what its format cannot hold.
  std::string companion;
  std::string companion_suffix;
  std::string companion_use;
};

enum class GraphFormat : std::uint8_t { gsk, tsv, csv, matrix_market, metis };

/// By the extension; tab-separated for one that says nothing. Throws InputError for a format that
/// cannot be written.
GraphFormat graph_format_of(const std::string& path);

/// Writes a graph that is all on one worker.
EdgeOutput write_graph(const Graph& graph, GraphFormat format, OutputFile& file);

}  // namespace gasket
