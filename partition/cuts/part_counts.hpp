#pragma once

#include <gasket/partition/cuts/owned_edges.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace gasket {

/// Consecutive parts. Each has a *lane*: its place among them.
struct PartGroup {
  Index first;
  Index size;

  /// `size` or more for a part outside the group.
  Index lane_of(Rank part) const { return part - first; }
};

struct CountChange {
  Index slot;
  Index lane;
  std::int32_t edges;
};

/// How many edges each vertex has in each part of a group. Homes count exactly, and replicas see a
/// copy that stops at 255. Making and changing it are collective.
template <int Lanes>
class PartCounts {
 public:
  using Exact = std::array<Index, Lanes>;
  using Seen = std::array<std::uint8_t, Lanes>;

  PartCounts(const OwnedEdges& edges, const EdgeParts& parts, PartGroup group)
      : edges_(&edges),
        exact_(edges.homes().size(), Exact()),
        changed_(edges.homes().size()),
        seen_(edges.replicas.size(), Seen()),
        spread_(edges.replicas.size(), 0) {
    // Until the homes answer, `seen_` counts this worker's edges, and overflows into the changes.
    std::vector<Parcels<CountChange>> changes(1, Parcels<CountChange>(edges.cluster().size()));
    const auto count = [&](Index local, Index lane) {
      if (++seen_[local][lane] == 0) note(changes[0], local, lane, 256);
    };
    for (Index owner = 0; owner < edges.replicas.size(); ++owner) {
      for (EdgeIndex edge = edges.begin[owner]; edge < edges.begin[owner + 1]; ++edge) {
        const Index lane = group.lane_of(parts[edge]);
        if (lane >= group.size) continue;
        count(owner, lane);
        if (edges.heads[edge] != owner) count(edges.heads[edge], lane);
      }
    }
    for (Index local = 0; local < edges.replicas.size(); ++local) {
      if (seen_[local] == Seen()) continue;
      for (Index lane = 0; lane < group.size; ++lane) {
        if (seen_[local][lane] > 0) note(changes[0], local, lane, seen_[local][lane]);
      }
    }
    apply(std::move(changes));
  }

  const Exact& exact(Index owner) const { return exact_[edges_->slot_of(owner)]; }
  const Seen& seen(Index local) const { return seen_[local]; }
  /// Whether it has edges in several of the parts.
  bool is_spread(Index local) const { return spread_[local] != 0; }

  std::uint64_t mirror_count() const {
    std::uint64_t mirrors = 0;
    for (const Exact& counts : exact_) mirrors += std::max(1, parts_in(counts)) - 1;
    return all_reduce(edges_->cluster(), mirrors);
  }

  void note(Parcels<CountChange>& changes, Index local, Index lane, std::int32_t edges) const {
    const int home = edges_->homes().rank_of(edges_->replicas.indices()[local]);
    changes[home].push_back({edges_->slot_of(local), lane, edges});
  }

  /// Takes the changes that each task has noted.
  void apply(std::vector<Parcels<CountChange>> changes) {
    std::vector<Parcels<CountChange>> by_home(edges_->cluster().size());
    for (Parcels<CountChange>& of_task : changes) {
      for (std::size_t home = 0; home < by_home.size(); ++home)
        by_home[home].push_back(std::move(of_task[home]));
    }
    for (const Parcels<CountChange>& of_worker :
         all_to_all(edges_->cluster(), std::move(by_home))) {
      for (const Array<CountChange>& of_task : of_worker) {
        for (const auto [slot, lane, edges] : of_task) {
          Index& count = exact_[slot][lane];
          if (std::min(count, count + edges) < most_seen) changed_[slot] = true;
          count += edges;
        }
      }
    }
    const auto capped = [&](Index slot) {
      Seen seen;
      for (int lane = 0; lane < Lanes; ++lane) seen[lane] = std::min(exact_[slot][lane], most_seen);
      return seen;
    };
    edges_->replicas.refresh(changed_, capped, [&](Index local, const Seen& seen) {
      seen_[local] = seen;
      spread_[local] = parts_in(seen) > 1 ? 1 : 0;
    });
  }

 private:
  static constexpr Index most_seen = 255;

  static int parts_in(const auto& counts) {
    int parts = 0;
    for (const auto count : counts) parts += count > 0 ? 1 : 0;
    return parts;
  }

  const OwnedEdges* edges_;
  Array<Exact> exact_;  // by slot
  std::vector<bool> changed_;
  Array<Seen> seen_;  // by local number
  Array<std::uint8_t> spread_;
};

}  // namespace gasket
