#include <gasket/engine/kernel/kernel.hpp>

#include <gasket/graph/vertex_order.hpp>
#include <gasket/partition/neighbourhoods.hpp>

#include <algorithm>

namespace gasket::detail {
namespace {

Needs as_stored(Needs needs, const Shard& shard) {
  for (Edges* edges : {&needs.gather, &needs.neighbourhood, &needs.scatter}) {
    *edges = shard.directions(*edges);
  }
  return needs;
}

}  // namespace

Kernel::Kernel(const Graph& graph, Needs declared, std::uint64_t seed)
    : graph_(&graph),
      needs_(as_stored(declared, graph.layout().shard)),
      neighbourhoods_(needs_.neighbourhood == Edges::none
                          ? nullptr
                          : graph.neighbourhoods(needs_.neighbourhood)),
      layout_(neighbourhoods_ != nullptr ? &neighbourhoods_->layout : &graph.layout()),
      table_(graph, *layout_),
      seed_(seed),
      scatter_limit_(needs_.neighbourhood == Edges::all ? layout_->master_count : no_index) {
  signalled.assign(layout_->local_count(), 0);
  outcome.assign(layout_->local_count(), 0);
  if (needs_.weights && graph.weighted()) {
    weights_ = graph.layout().shard.weights(*needs_.weights);
    if (neighbourhoods_ != nullptr) {
      weights_ = carried_weights_ = neighbourhoods_->carry(graph.cluster(), weights_);
    }
  }
}

std::vector<Walk<Rows>> Kernel::rows_in(Edges directions) const {
  std::vector<Walk<Rows>> walks;
  for (const Edges direction : both_directions) {
    if (!overlap(direction, directions)) continue;
    const EdgeIndex* numbers = numbered() ? layout_->shard.row_numbers(direction).data() : nullptr;
    walks.push_back({&layout_->shard.rows(direction), numbers, direction});
  }
  return walks;
}

void Kernel::prepare_dense_gather() {
  if (needs_.neighbourhood != Edges::none) prepare_sparse_gather();
  if (!gather_tiles_.empty()) return;
  // On one worker, every strip's sums are used at once.
  if (graph_->cluster().size() > 1) reserve_sums();
  for (const Edges direction : both_directions) {
    if (!overlap(direction, needs_.gather)) continue;
    const EdgeIndex* numbers = numbered() ? layout_->shard.tile_numbers(direction).data() : nullptr;
    gather_tiles_.push_back({&layout_->shard.tiles(direction), numbers, direction});
  }
}

void Kernel::prepare_sparse_gather() {
  reserve_sums();
  if (gather_rows_.empty()) gather_rows_ = rows_in(needs_.gather | needs_.neighbourhood);
}

void Kernel::prepare_scatter() {
  if (scatter_rows_.empty()) scatter_rows_ = rows_in(needs_.scatter);
}

Index Kernel::find_master(VertexId id) {
  if (masters_by_id_.empty()) {
    masters_by_id_ = positions_of(std::span(layout_->indices).first(layout_->master_count),
                                  graph_->vertex_count());
    std::erase(masters_by_id_, no_index);
  }
  const auto id_of = [&](Index master) { return layout_->ids[master]; };
  const auto found = std::ranges::lower_bound(masters_by_id_, id, {}, id_of);
  return found != masters_by_id_.end() && id_of(*found) == id ? *found : no_index;
}

}  // namespace gasket::detail
