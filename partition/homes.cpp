#include <gasket/partition/homes.hpp>

#include <algorithm>

namespace gasket {

Homes::Homes(Cluster& cluster, Index vertex_count)
    : cluster_(&cluster),
      workers_(cluster.size()),
      reciprocal_(((std::uint64_t{1} << reciprocal_bits) / workers_) + 1),
      vertex_count_(vertex_count),
      size_(vertex_count / run / workers_ * run) {
  const std::uint64_t last_run = wide_vertex_at(size_);
  if (last_run < vertex_count) size_ += std::min(run, vertex_count - static_cast<Index>(last_run));
}

Index Homes::count_for(Index slots) const {
  return static_cast<Index>(
      std::min<std::size_t>(slice_count(slots, run) * run * workers_, no_index));
}

Replicas::Replicas(const Homes& homes, IndexSet vertices)
    : homes_(homes),
      set_(std::move(vertices)),
      indices_(set_.members()),
      locals_(homes.cluster().size()),
      slots_(homes.cluster().size()) {
  for (Array<Index>& locals : locals_) locals.reserve(homes.share_of(size()));
  for (Array<Index>& slots : slots_) slots.reserve(homes.share_of(size()));
  for (Index local = 0; local < size(); ++local) {
    const int home = homes.rank_of(indices_[local]);
    locals_[home].push_back(local);
    slots_[home].push_back(homes.slot_of(indices_[local]));
  }
  slots_ = all_to_all(homes.cluster(), std::move(slots_));
}

Array<Index> Replicas::sum_at_homes(const Array<Index>& by_local) const {
  Array<Index> sums(homes_.size(), 0);
  push(by_local, [&](Index slot, Index count) { sums[slot] += count; });
  return sums;
}

}  // namespace gasket
