#include <gasket/toolkits/degrees.hpp>

#include <gasket/engine/operations.hpp>

#include <bit>

namespace gasket {
namespace {

struct Summarise {
  using Type = DegreeSummary;
  static Type identity() { return {}; }

  static void add(Type& summary, const Vertex& vertex) {
    ++summary.histogram[std::bit_width(vertex.degree())];
    summary.highest = std::max(summary.highest, vertex.degree());
    summary.sinks += vertex.out_degree() == 0 ? 1 : 0;
  }
  static void add(Type& summary, const Type& part) {
    std::ranges::transform(summary.histogram, part.histogram, summary.histogram.begin(),
                           std::plus());
    summary.highest = std::max(summary.highest, part.highest);
    summary.sinks += part.sinks;
  }
};

}  // namespace

VertexData<Index> degree(const Graph& graph, Edges edges) {
  const Degrees degrees = graph.degrees();
  const Index in = overlap(edges, graph.directed() ? Edges::in : Edges::all) ? 1 : 0;
  const Index out = graph.directed() && overlap(edges, Edges::out) ? 1 : 0;
  return map_vertices(graph, [=](const Vertex& vertex) {
    return (in * degrees.in[vertex.local()]) + (out * degrees.out[vertex.local()]);
  });
}

VertexData<Index> distinct_degrees(const Graph& graph) {
  // All edges between two vertices are on one worker, so no neighbour counts twice.
  const Adjacency& rows = graph.layout().shard.neighbours(Edges::all);
  const auto here = [&](std::size_t vertex) { return static_cast<Index>(rows[vertex].size()); };
  auto degrees = map_vertices(graph, [&](const Vertex& vertex) { return here(vertex.local()); });
  const Route route(graph.layout(), graph.cluster().size(), Edges::all);
  exchange<Index>(graph.cluster(), route.mirrors, route.masters, here,
                  [&](Index master, Index there) { degrees.local[master] += there; });
  return degrees;
}

DegreeSummary summarise_degrees(const Graph& graph) {
  DegreeSummary summary = reduce_vertices<Summarise>(graph, std::identity());
  summary.self_loops = reduce_edges<Plus<std::uint64_t>>(graph, [](const LocalEdge& edge) {
    return edge.source.local() == edge.target.local() ? 1 : 0;
  });
  return summary;
}

}  // namespace gasket
