#pragma once

#include <gasket/partition/cuts/part_counts.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace gasket {

/// What an edge costs in each part of a group, by how full that is. Costs are in replicas.
template <int Lanes>
struct Market {
  /// Prices hold loads between these multiples of the mean.
  static constexpr float full = 1.025F;
  static constexpr float sparse = 0.9F;

  float mean = 0;
  std::int64_t limit = 0;
  std::int64_t crowd =
      1;  ///< the tasks that move at once, each of which must expect the others to do as it does
  float unit = 0;  ///< the price of being over by the whole mean
  std::array<std::int64_t, Lanes> loads{};
  std::array<float, Lanes> surcharges{};  ///< grow for as long as a part stays full

  float price(Index lane, std::int64_t load) const {
    const float fill = static_cast<float>(load) / mean;
    return std::max(0.F, surcharges[lane] + (unit * (fill - full))) +
           (unit * std::min(0.F, fill - sparse));
  }

  void end_turn(const std::array<std::int64_t, Lanes>& growth, float share_of_pass) {
    for (int lane = 0; lane < Lanes; ++lane) {
      loads[lane] += growth[lane];
      const float excess = (static_cast<float>(loads[lane]) / mean) - full;
      surcharges[lane] = std::max(0.F, surcharges[lane] + (unit * excess * share_of_pass));
    }
  }
};

/// Finds the cheapest parts for one owner's edges at a time. Its loops over lanes become vector
/// code only if they are not unrolled first.
template <int Lanes>
class RowPlacer {
 public:
  /// An edge costs `softness / (softness + c)` where its head has c others.
  RowPlacer(const OwnedEdges& edges, EdgeParts& parts, PartGroup group,
            const PartCounts<Lanes>& counts, const Market<Lanes>& market, float softness)
      : edges_(&edges),
        parts_(parts.data()),
        group_(group),
        counts_(&counts),
        market_(market),
        softness_(softness),
        changes_(edges.cluster().size()) {
    prices_.fill(closed);
    for (Index lane = 0; lane < group.size; ++lane)
      prices_[lane] = market_.price(lane, load_of(lane));
  }

  /// Returns whether any edge moved.
  bool place(Index owner) {
    if (!collect(owner)) return false;
    const float present_cost = price_bundles(owner);
    for (int attempt = 0; attempt < 3; ++attempt) {
      if (choose() >= present_cost) return false;
      std::array<std::int32_t, Lanes> growth{};
      for (const Bundle& bundle : bundles_) {
        growth[bundle.from] -= bundle.size;
        growth[bundle.to] += bundle.size;
      }
      if (!close_overflowing(growth)) return move(owner, growth);
    }
    return false;
  }

  const std::array<std::int64_t, Lanes>& growth() const { return growth_; }
  Parcels<CountChange> take_changes() { return std::move(changes_); }

 private:
  using Costs = std::array<float, Lanes>;

  /// The edges to one head.
  struct Bundle {
    EdgeIndex first;
    std::int32_t size;
    Index from;  // lanes
    Index to;
    float cost;  // in `to`
  };

  static constexpr float closed = 1e9F;       // lanes that stand for no part
  static constexpr float refused = 64;        // small, lest sums lose their precision
  static constexpr float inertia = 1e-4F;     // keeps ties from moving to and fro
  static constexpr float owner_share = 0.4F;  // of the softness, for the owner's own replicas

  std::int64_t load_of(Index lane) const {
    return market_.loads[lane] + (market_.crowd * growth_[lane]);
  }

  /// Returns whether there is any choice: inside a part, where all ends are whole, there is none.
  bool collect(Index owner) {
    bundles_.clear();
    bool spread = counts_->is_spread(owner);
    const Index* heads = edges_->heads.data();
    for (EdgeIndex edge = edges_->begin[owner], end = edges_->begin[owner + 1]; edge < end;
         ++edge) {
      const Index lane = group_.lane_of(parts_[edge]);
      if (lane >= group_.size) continue;
      if (!bundles_.empty() && heads[edge] == heads[edge - 1]) {
        ++bundles_.back().size;
        continue;
      }
      __builtin_prefetch(&counts_->seen(heads[edge]));
      spread = spread || counts_->is_spread(heads[edge]);
      Bundle& bundle = bundles_.emplace_back();
      bundle.first = edge;
      bundle.size = 1;
      bundle.from = lane;
    }
    return spread && !bundles_.empty();
  }

  /// Fills in the costs of the bundles and of the owner's replicas. Returns what they are now.
  float price_bundles(Index owner) {
    std::array<Index, Lanes> own{};
    for (const Bundle& bundle : bundles_) own[bundle.from] += bundle.size;
    const std::array<Index, Lanes> all = counts_->exact(owner);
    const float softness = softness_;
    Costs per_edge;
#pragma GCC unroll 1
    for (int lane = 0; lane < Lanes; ++lane) {
      opening_[lane] = all[lane] == own[lane] ? 1 : 0;
      const auto edges = static_cast<std::int32_t>(all[lane] + (own[lane] == 0 ? 1 : 0));
      per_edge[lane] = prices_[lane] + (owner_share * softness / static_cast<float>(edges));
    }
    float present = 0;
    for (Index lane = 0; lane < group_.size; ++lane) present += own[lane] > 0 ? opening_[lane] : 0;

    costs_.resize(bundles_.size());
    for (std::size_t i = 0; i < bundles_.size(); ++i) {
      const Bundle& bundle = bundles_[i];
      const Index head = edges_->heads[bundle.first];
      const auto size = static_cast<float>(bundle.size);
      const float other_end = head == owner ? 0 : softness;
      const typename PartCounts<Lanes>::Seen seen = counts_->seen(head);
      Costs& costs = costs_[i];
#pragma GCC unroll 1
      for (int lane = 0; lane < Lanes; ++lane) {
        costs[lane] =
            (other_end / (softness + static_cast<float>(seen[lane]))) + (size * per_edge[lane]);
      }
      const float others = std::max(0.F, static_cast<float>(seen[bundle.from]) - size);
      costs[bundle.from] =
          (other_end / (softness + others)) + (size * per_edge[bundle.from]) - inertia;
      present += costs[bundle.from];
    }
    return present;
  }

  static Index cheapest(const Costs& costs) {
    return static_cast<Index>(std::ranges::min_element(costs) - costs.begin());
  }

  /// Starts with the best single part, and adds the best other for as long as that saves.
  float choose() {
    Costs totals = opening_;
    for (const Costs& costs : costs_) {
#pragma GCC unroll 1
      for (int lane = 0; lane < Lanes; ++lane) totals[lane] += costs[lane];
    }
    Index next = cheapest(totals);
    float total = totals[next];
    for (std::size_t i = 0; i < bundles_.size(); ++i) {
      bundles_[i].to = next;
      bundles_[i].cost = costs_[i][next];
    }
    while (bundles_.size() > 1 && !edges_->whole_owners) {
      Costs changes = opening_;
      for (std::size_t i = 0; i < bundles_.size(); ++i) {
        Bundle& bundle = bundles_[i];
        const Costs& costs = costs_[i];
        bundle.to = costs[next] < bundle.cost ? next : bundle.to;
        const float cost = bundle.cost = std::min(bundle.cost, costs[next]);
#pragma GCC unroll 1
        for (int lane = 0; lane < Lanes; ++lane) {
          const float change = costs[lane] - cost;
          changes[lane] += change < 0 ? change : 0;
        }
      }
      next = cheapest(changes);
      if (changes[next] > -inertia / 2) break;
      total += changes[next];
    }
    return total;
  }

  /// Returns whether there were parts without room for their growth, which then take no more.
  bool close_overflowing(const std::array<std::int32_t, Lanes>& growth) {
    bool any = false;
    for (Index lane = 0; lane < group_.size; ++lane) {
      if (growth[lane] <= 0 || load_of(lane) + (market_.crowd * growth[lane]) <=
                                   std::max(market_.limit, market_.loads[lane]))
        continue;
      any = true;
      for (std::size_t i = 0; i < bundles_.size(); ++i) {
        if (bundles_[i].from != lane) costs_[i][lane] = refused;
      }
    }
    return any;
  }

  bool move(Index owner, const std::array<std::int32_t, Lanes>& growth) {
    bool moved = false;
    for (const Bundle& bundle : bundles_) {
      if (bundle.to == bundle.from) continue;
      moved = true;
      std::fill_n(parts_ + bundle.first, bundle.size, static_cast<Rank>(group_.first + bundle.to));
      const Index head = edges_->heads[bundle.first];
      if (head == owner) continue;
      counts_->note(changes_, head, bundle.from, -bundle.size);
      counts_->note(changes_, head, bundle.to, bundle.size);
    }
    for (Index lane = 0; moved && lane < group_.size; ++lane) {
      if (growth[lane] == 0) continue;
      counts_->note(changes_, owner, lane, growth[lane]);
      growth_[lane] += growth[lane];
      prices_[lane] = market_.price(lane, load_of(lane));
    }
    return moved;
  }

  const OwnedEdges* edges_;
  Rank* parts_;
  PartGroup group_;
  const PartCounts<Lanes>* counts_;
  Market<Lanes> market_;
  float softness_;
  Costs prices_;
  std::array<std::int64_t, Lanes> growth_{};
  Parcels<CountChange> changes_;

  // Of the owner at hand:
  std::vector<Bundle> bundles_;
  Array<Costs> costs_;
  Costs opening_;
};

}  // namespace gasket
