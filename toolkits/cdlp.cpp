// Label propagation (Raghavan, Albert and Kumara, 2007): in each round, a vertex takes the label
// that most of its neighbours have, and the smallest of those if they tie.

#include <gasket/engine/operations.hpp>
#include <gasket/engine/run.hpp>
#include <gasket/toolkits/communities.hpp>
#include <gasket/toolkits/support/tally.hpp>

namespace gasket {
namespace {

Index most_frequent(std::span<const Index> labels, Tally<Index>& tally) {
  std::uint64_t best = 0;
  const auto consider = [&](Index label, Index votes) {
    best = std::max(best, std::uint64_t{votes} << 32 | ~label);
  };
  const auto votes_for = [&](Index label) {
    Index votes = 0;
    for (const Index other : labels) votes += other == label ? 1 : 0;
    return votes;
  };
  if (labels.size() > 8 && 2 * std::size_t{votes_for(labels[0])} > labels.size()) return labels[0];
  const auto count = [&](const auto& add) {
    for (const Index label : labels) add(label, 1);
  };
  tally.run(labels.size(), count, consider);
  return ~static_cast<Index>(best);
}

struct Cdlp {
  using Value = Index;
  using Totals = std::uint64_t;  // labels that changed
  struct Scratch {
    Array<Index> labels;
    Tally<Index> tally;
  };
  static constexpr auto neighbourhood = Edges::all;
  static constexpr auto scatter_edges = Edges::all;

  std::uint64_t rounds;
  Index vertex_count;

  Index initial(const Vertex& vertex) const { return vertex.index(); }

  void apply(auto& vertex, const auto& neighbours, auto& context) const {
    if (rounds == 0 || neighbours.size() == 0) return;
    Scratch& scratch = context.scratch();
    const std::span<Index> labels = first_of(scratch.labels, neighbours.size());
    Index* next = labels.data();
    neighbours.for_each([&](Index label) { *next++ = label; });
    const Index label = most_frequent(labels, scratch.tally);
    if (label == vertex.value) return;
    vertex.value = label;
    ++context.totals();
    context.scatter();
  }

  void scatter(auto& edge) const { edge.signal(); }

  void step(Totals changed, Step& step) const {
    if (step.number >= rounds) step.stop();
    if (changed > vertex_count / 32) step.signal_all();
  }

  std::string_view refuse(const RunOptions& options) const {
    return in_lockstep(options)
               ? ""
               : "cdlp is defined by synchronous rounds, so it needs the sync engine";
  }
};

}  // namespace

VertexData<Label> cdlp(const Graph& graph, std::uint64_t iterations, const RunOptions& options) {
  const auto labels = run(graph, Cdlp{iterations, graph.vertex_count()}, options).values;
  return map_vertices(graph, [&](const Vertex& vertex) { return Label{labels[vertex]}; });
}

}  // namespace gasket
