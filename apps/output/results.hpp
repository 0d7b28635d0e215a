#pragma once

#include <gasket/apps/output/values.hpp>
#include <gasket/apps/settings.hpp>
#include <gasket/graph/output_file.hpp>

#include <string>
#include <unordered_map>

namespace gasket {

/// By id as results spell it.
using Titles = std::unordered_map<std::string, std::string>;

/// Rows of `id title`, for ids of that kind.
Titles read_titles(IdKind kind, const std::string& path);

/// The same on every worker. On a bipartite graph they are the targets' titles. Collective.
Titles read_titles(const Graph& graph, const std::string& path);

/// A column that follows the value. A label that stands for no vertex is left empty.
struct LabelColumn {
  std::string name;     ///< empty if there is no such column
  Array<Label> labels;  ///< of this worker's masters
};

/// Writes a row for each vertex in id order, or the top rows, to `file`, which only rank 0 has
/// unless `options.split`. Returns how many texts got an apostrophe, lest a spreadsheet run them.
/// Collective.
std::uint64_t write_results(const Graph& graph, const std::string& value_name, Values values,
                            const OutputOptions& options, const Titles& titles, OutputFile* file,
                            LabelColumn further = {});

/// The same for a value on each edge. Edges have no top rows and no titles.
std::uint64_t write_edge_results(const Graph& graph, const std::string& value_name, Values values,
                                 const OutputOptions& options, OutputFile* file);

}  // namespace gasket
