#include <gasket/toolkits/bp/ties.hpp>

#include <gasket/engine/operations.hpp>
#include <gasket/engine/run.hpp>

namespace gasket::beliefs {
namespace {

/// A value has the leader's rank above the state. Each vertex follows the first neighbour that
/// tells it of a lower leader, which on a tree is its parent.
struct FollowLeader {
  using Value = std::uint64_t;
  using Messages = Min<Value>;
  using EdgeValue = const Replies;
  static constexpr auto scatter_edges = Edges::all;

  const VertexData<Index>* states;

  /// Ranks in the order of ids would chase each other down a chain. An odd factor keeps them apart.
  Value initial(const Vertex& vertex) const {
    const std::uint32_t rank = vertex.index() * 2654435761U;
    return Value{rank} << 32 | (*states)[vertex];
  }

  void apply(auto& vertex, auto& context) const {
    const bool follows = context.message() >> 32 < vertex.value >> 32;
    if (follows) vertex.value = context.message();
    if (follows || context.superstep() == 1) context.scatter();
  }

  void scatter(Value self, auto& edge) const {
    const auto& replies = edge.outgoing() ? edge.value().to_source : edge.value().to_target;
    if (!replies.empty()) edge.signal(self >> 32 << 32 | replies[static_cast<Index>(self)]);
  }
};

std::vector<Index> replies_over_table(const Coupling& coupling, const PairTables& tables,
                                      bool to_source, EdgeEnd replier) {
  std::vector<Index> replies(to_source ? coupling.source_states : coupling.target_states);
  for (std::size_t x = 0; x < replies.size(); ++x) {
    const auto score = [&](Index y) {
      return without(replier.belief[y], replier.message[y]) +
             tables.logs[PairTables::place_of(coupling, to_source, x, y)];
    };
    for (Index y = 1; y < replier.belief.size(); ++y) {
      if (score(y) > score(replies[x])) replies[x] = y;
    }
  }
  return replies;
}

}  // namespace

bool is_tied(Logs belief) {
  // Wide enough for messages that have not quite settled. Following where there is no tie is
  // harmless.
  constexpr double gap = 1e-3;
  const double least = greatest(belief) - gap;
  return std::ranges::count_if(belief, [&](double value) { return value >= least; }) > 1;
}

Replies replies_over(const Coupling& coupling, const PairTables& tables, EdgeEnd source,
                     EdgeEnd target) {
  if (!is_tied(source.belief) || !is_tied(target.belief)) return {};
  if (coupling.kind == Coupling::Kind::table) {
    return {replies_over_table(coupling, tables, true, target),
            replies_over_table(coupling, tables, false, source)};
  }
  Replies replies = {std::vector<Index>(source.belief.size(), no_index),
                     std::vector<Index>(target.belief.size())};
  coupling.for_each_entry(target.belief.size(), [&](std::size_t entry, std::size_t state) {
    replies.to_target[entry] = static_cast<Index>(state);
    Index& best = replies.to_source[state];
    if (best == no_index || target.belief[entry] > target.belief[best]) {
      best = static_cast<Index>(entry);
    }
  });
  return replies;
}

void break_ties(const Graph& graph, const VertexSet& tied, EdgeData<Replies> replies,
                VertexData<Index>& states) {
  const auto followed =
      run(graph, FollowLeader{&states}, {}, {.active = tied, .edges = std::move(replies)}).values;
  for_each_vertex(
      graph, [&](const Vertex& vertex) { states[vertex] = static_cast<Index>(followed[vertex]); });
}

}  // namespace gasket::beliefs
