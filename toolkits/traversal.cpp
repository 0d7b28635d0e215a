// Label-correcting traversals: a vertex keeps the least offer that it has had, and makes offers to
// its neighbours. With the priority scheduler this is close to Dijkstra's algorithm.

#include <gasket/toolkits/traversal.hpp>

#include <gasket/engine/operations.hpp>
#include <gasket/engine/run.hpp>

namespace gasket {
namespace {

template <class T>
struct KeepLeast {
  using Value = T;
  using Messages = Min<T>;
  static constexpr bool tolerates_stale_reads = true;

  T initial(const Vertex& /*vertex*/) const { return Min<T>::identity(); }
  double priority(T offer) const { return -static_cast<double>(offer); }
  void apply(auto& vertex, auto& context) const {
    if (context.message() >= vertex.value) return;
    vertex.value = context.message();
    context.scatter();
  }
};

struct Bfs : KeepLeast<Index> {
  static constexpr auto scatter_edges = Edges::out;

  void scatter(Index self, Index neighbour, auto& edge) const {
    if (self + 1 < neighbour) edge.signal(self + 1);
  }
};

struct Sssp : KeepLeast<double> {
  static constexpr auto scatter_edges = Edges::out;
  static constexpr auto weights = Merge::least;
  static constexpr auto engine = Engine::async;
  static constexpr auto scheduler = Scheduler::priority;

  void scatter(double self, double neighbour, auto& edge) const {
    if (edge.weight() < 0) throw InputError("shortest paths cannot use a negative weight");
    if (self + edge.weight() < neighbour) edge.signal(self + edge.weight());
  }
};

struct Wcc : KeepLeast<Index> {
  static constexpr auto scatter_edges = Edges::all;
  static constexpr auto engine = Engine::async;
  static constexpr auto scheduler = Scheduler::priority;

  // Every vertex makes itself an offer before any offer is taken up, so the least spreads first.
  double priority(Index offer) const { return offer == no_index ? 1 : KeepLeast::priority(offer); }
  void apply(auto& vertex, auto& context) const {
    if (std::min(vertex.value, context.message()) > vertex.index()) {
      return context.signal_self(vertex.index());
    }
    KeepLeast::apply(vertex, context);
  }
  void scatter(Index self, Index neighbour, auto& edge) const {
    if (self < neighbour) edge.signal(self);
  }
};

}  // namespace

VertexData<std::optional<Index>> bfs(const Graph& graph, std::string_view source,
                                     const RunOptions& options) {
  const auto hops = run(graph, Bfs{}, options, {.signals = {{graph.id_of(source), 0}}}).values;
  return map_vertices(graph, [&](const Vertex& vertex) {
    return hops[vertex] == no_index ? std::nullopt : std::optional(hops[vertex]);
  });
}

VertexData<double> sssp(const Graph& graph, std::string_view source, const RunOptions& options) {
  return run(graph, Sssp{}, options, {.signals = {{graph.id_of(source), 0}}}).values;
}

VertexData<Label> wcc(const Graph& graph, const RunOptions& options) {
  const auto least = run(graph, Wcc{}, options).values;
  return map_vertices(graph, [&](const Vertex& vertex) { return Label{least[vertex]}; });
}

}  // namespace gasket
