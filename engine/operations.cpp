#include <gasket/engine/operations.hpp>

#include <algorithm>
#include <atomic>

namespace gasket {
namespace {

template <class Operation>
VertexSet combined(VertexSet a, const VertexSet& b, Operation operation) {
  if (a.local.size() != b.local.size()) {
    throw std::invalid_argument("the sets are of different graphs");
  }
  std::ranges::transform(a.local, b.local, a.local.begin(), operation);
  return a;
}

}  // namespace

EdgeData<double> edge_weights(const Graph& graph, Merge merge) {
  EdgeData<double> weights(graph, 1);
  std::ranges::copy(graph.layout().shard.weights(merge), weights.local.begin());
  return weights;
}

std::uint64_t count(const Graph& graph, const VertexSet& set) {
  return all_reduce<std::uint64_t>(graph.cluster(), std::ranges::count(set.local, true));
}

VertexSet neighbours(const Graph& graph, const VertexSet& set, Edges edges) {
  const Layout& layout = graph.layout();
  const Edges directions = layout.shard.directions(edges);
  const Ghosts<bool> members(graph, set);
  Column<bool> reached(layout.local_count());
  const auto reach = [&](Index vertex) {
    std::atomic_ref(reached[vertex]).store(true, std::memory_order_relaxed);
  };
  for_each_edge(graph, [&](const LocalEdge& edge) {
    if (overlap(directions, Edges::out) && members[edge.source]) reach(edge.target.local());
    if (overlap(directions, Edges::in) && members[edge.target]) reach(edge.source.local());
  });
  const Route route(layout, graph.cluster().size(), opposite(directions));
  exchange<bool>(
      graph.cluster(), route.mirrors, route.masters, [&](Index mirror) { return reached[mirror]; },
      [&](Index master, bool there) { reached[master] = reached[master] || there; });
  return select(graph, [&](const Vertex& vertex) { return reached[vertex.local()]; });
}

Array<Index> indices_in(const Graph& graph, const VertexSet& set) {
  Array<Index> indices;
  for (Index master = 0; master < set.local.size(); ++master) {
    if (set.local[master]) indices.push_back(graph.layout().indices[master]);
  }
  return indices;
}

VertexSet operator|(VertexSet a, const VertexSet& b) {
  return combined(std::move(a), b, std::logical_or());
}
VertexSet operator&(VertexSet a, const VertexSet& b) {
  return combined(std::move(a), b, std::logical_and());
}
VertexSet operator-(VertexSet a, const VertexSet& b) {
  return combined(std::move(a), b, std::greater());
}

VertexSet operator~(VertexSet set) {
  std::ranges::transform(set.local, set.local.begin(), std::logical_not());
  return set;
}

}  // namespace gasket
