#include <gasket/apps/output/edge_order.hpp>

#include <gasket/base/radix_sort.hpp>
#include <gasket/engine/operations.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <bit>

namespace gasket {

EdgeOrder::EdgeOrder(const Graph& graph) : cluster_(&graph.cluster()), sent_(cluster_->size()) {
  const EdgeData<Edge> mine = map_edges(
      graph, [](const LocalEdge& edge) { return Edge{edge.source.index(), edge.target.index()}; });
  for (EdgeIndex edge = 0; edge < mine.local.size(); ++edge) {
    sent_[graph.directory().place_of(mine.local[edge].source).rank].push_back(edge);
  }
  const Array<Edge> arrived = send_picked<Edge>(*cluster_, mine.local, sent_);

  Array<EdgeIndex> unsorted = all_below(arrived.size());
  Array<EdgeIndex> spare(arrived.size());
  const int bits = static_cast<int>(std::bit_width(graph.vertex_count()));
  const auto key = [&](EdgeIndex i) {
    return std::uint64_t{arrived[i].source} << bits | arrived[i].target;
  };
  for (const EdgeIndex i : radix_sort<EdgeIndex>(unsorted, spare, 2 * bits, key)) {
    arrivals_.push_back(i);
    ends_.insert(ends_.end(), {arrived[i].source, arrived[i].target});
  }
}

}  // namespace gasket
