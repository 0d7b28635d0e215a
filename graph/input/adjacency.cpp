// Adjacency lists, plain and as PowerGraph writes them, and PowerGraph's binary pairs.

#include <gasket/base/error.hpp>
#include <gasket/graph/input/plan.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace gasket::input {
namespace {

/// Lines of a vertex and its neighbours, with the number of those between them if `counted`.
Plan plan_lists(InputFile& file, std::string format, bool counted) {
  Table table = sniff_table(file, {false, true, {}});
  Plan plan{.format = std::move(format),
            .details = fmt::format(", separated by {}", name_of(table.separator))};
  plan.parse = [splitter = RowSplitter(table), counted](std::string_view line,
                                                        RowSink& sink) mutable {
    const Fields fields = filled(splitter.split(line));
    if (fields.empty()) return;
    std::string_view vertex = fields[0];
    if (vertex.ends_with(':') && !vertex.ends_with("::")) vertex.remove_suffix(1);
    const Fields neighbours = fields.subspan(std::min<std::size_t>(counted ? 2 : 1, fields.size()));
    if (counted && (fields.size() < 2 || parse_id(fields[1]) != neighbours.size())) {
      throw InputError(fmt::format(
          "expected a vertex, a count and that many neighbours, not {}; for lists without the "
          "count, use --format adjacency",
          quote(line)));
    }
    if (neighbours.empty()) sink.vertex(vertex);
    for (const std::string_view neighbour : neighbours) sink.edge(vertex, neighbour, 1);
  };
  return plan;
}

}  // namespace

Plan plan_adjacency(InputFile& file, const InputOptions& /*options*/) {
  return plan_lists(file, "adjacency list", false);
}

Plan plan_powergraph_adj(InputFile& file, const InputOptions& /*options*/) {
  return plan_lists(file, "PowerGraph adj", true);
}

Plan plan_bintsv4(InputFile& file, const InputOptions& /*options*/) {
  Plan plan{.format = "PowerGraph bintsv4", .id_kind = IdKind::numbers};
  plan.read_whole = [path = file.path()](RowSink& sink, Share share) {
    const Stream bytes = open_decoded(path, false).bytes;
    Array<Edge> pairs(cached_chunk_size / sizeof(Edge));
    constexpr std::uint64_t chunks_per_turn = 64;
    for (std::uint64_t chunk = 0;; ++chunk) {
      const std::size_t size =
          bytes->read(reinterpret_cast<char*>(pairs.data()), cached_chunk_size);
      if (size == 0) return;
      if (size % sizeof(Edge) != 0) {
        throw InputError(display_name(path) +
                         ": bintsv4 has 8 bytes an edge, so this file is truncated or is not that");
      }
      if (static_cast<int>(chunk / chunks_per_turn % share.count) != share.index) continue;
      if (chunk % chunks_per_turn == 0) sink.move_to(chunk * cached_chunk_size);
      for (const Edge& pair : std::span(pairs).first(size / sizeof(Edge))) {
        if (pair.target == no_index) {
          sink.numbered_vertex(pair.source);
        } else {
          sink.numbered_edge(pair.source, pair.target, 1);
        }
      }
    }
  };
  return plan;
}

}  // namespace gasket::input
