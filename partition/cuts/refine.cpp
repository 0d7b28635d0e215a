// Local search. Each owner in turn places its edges anew, as a problem of facility location: an
// edge costs a replica where its head is absent, and a little where the head has few other edges,
// so that small replicas melt away over the passes. Full parts charge a price for each edge.

#include <gasket/partition/cuts/cuts.hpp>

#include <gasket/base/random.hpp>
#include <gasket/partition/cuts/part_counts.hpp>
#include <gasket/partition/cuts/row_placer.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace gasket {
namespace {

/// Owners of one turn move at once, and see each other's moves only afterwards.
constexpr std::size_t turns = 16;
constexpr std::size_t edges_per_task = 1 << 17;
constexpr std::size_t least_edges_per_task = 1 << 12;
constexpr float first_softness = 0.06F;
constexpr float last_softness = 0.02F;
/// A part that is 5% too full charges for an edge what an edge costs in mirrors on average.
constexpr float steepness = 20;

std::vector<Array<Index>> owners_by_turn(const OwnedEdges& edges, std::uint64_t seed) {
  std::vector<Array<Index>> owners(turns);
  for (Index owner = 0; owner < edges.replicas.size(); ++owner) {
    if (!edges.row(owner).empty()) owners[mix(mix(seed) + owner) % turns].push_back(owner);
  }
  return owners;
}

/// Few, since each has to guess what the others do, but enough for a small graph to use some
/// threads.
std::size_t tasks_for(const OwnedEdges& edges) {
  const std::size_t per_turn = slice_count(edges.total, turns * edges.cluster().size());
  return std::max(slice_count(per_turn, edges_per_task),
                  std::clamp<std::size_t>(std::bit_floor(per_turn / least_edges_per_task), 1, 4));
}

/// Moves edges among a group of at most `Lanes` parts.
template <int Lanes>
class Refiner {
 public:
  Refiner(const OwnedEdges& edges, EdgeParts& parts, PartGroup group, int part_count,
          std::span<const std::uint64_t> loads)
      : edges_(&edges),
        parts_(&parts),
        group_(group),
        counts_(edges, parts, group),
        tasks_(tasks_for(edges)) {
    market_.mean = static_cast<float>(edges.total) / static_cast<float>(part_count);
    market_.limit = static_cast<std::int64_t>(load_limit(edges.total, part_count));
    market_.crowd = static_cast<std::int64_t>(tasks_) * edges.cluster().size();
    market_.unit = steepness * static_cast<float>(counts_.mirror_count() + 1) /
                   (market_.mean * static_cast<float>(group.size));
    std::copy_n(&loads[group.first], group.size, market_.loads.begin());
  }

  void run(std::span<const Array<Index>> owners, int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      // The cost comes ever closer to the plain count of replicas.
      const float softness =
          first_softness * std::pow(last_softness / first_softness,
                                    static_cast<float>(pass) / static_cast<float>(passes - 1));
      std::int64_t moves = 0;
      for (const Array<Index>& of_turn : owners) moves += take_turn(of_turn, softness);
      if (moves == 0) return;
    }
  }

 private:
  struct Outcome {
    std::array<std::int64_t, Lanes> growth{};
    std::int64_t moves = 0;

    Outcome operator+(Outcome other) const {
      std::ranges::transform(growth, other.growth, other.growth.begin(), std::plus());
      other.moves += moves;
      return other;
    }
  };

  std::int64_t take_turn(std::span<const Index> owners, float softness) {
    std::vector<Parcels<CountChange>> changes(tasks_);
    std::vector<Outcome> outcomes(tasks_);
    parallel_tasks(tasks_, [&](std::size_t task) {
      RowPlacer<Lanes> placer(*edges_, *parts_, group_, counts_, market_, softness);
      for (std::size_t i = owners.size() * task / tasks_; i < owners.size() * (task + 1) / tasks_;
           ++i) {
        outcomes[task].moves += placer.place(owners[i]) ? 1 : 0;
      }
      outcomes[task].growth = placer.growth();
      changes[task] = placer.take_changes();
    });
    const Outcome all =
        all_reduce(edges_->cluster(), std::accumulate(outcomes.begin(), outcomes.end(), Outcome()));
    if (all.moves > 0) counts_.apply(std::move(changes));
    market_.end_turn(all.growth, 1.F / turns);
    return all.moves;
  }

  const OwnedEdges* edges_;
  EdgeParts* parts_;
  PartGroup group_;
  PartCounts<Lanes> counts_;
  std::size_t tasks_;  // of each worker in a turn, whatever the threads
  Market<Lanes> market_;
};

}  // namespace

void refine(const OwnedEdges& edges, EdgeParts& parts, const CutOptions& options, int passes) {
  constexpr int narrow = 8;
  constexpr int wide = 32;
  const std::vector<Array<Index>> owners = owners_by_turn(edges, options.seed);
  const std::vector<std::uint64_t> loads = part_loads(edges, parts, options.parts);
  // Both starts give close numbers to parts that share vertices.
  const int groups = static_cast<int>(slice_count(options.parts, wide));
  for (int i = 0; i < groups; ++i) {
    const int first = options.parts * i / groups;
    const PartGroup group = {static_cast<Index>(first),
                             static_cast<Index>((options.parts * (i + 1) / groups) - first)};
    if (group.size <= narrow) {
      Refiner<narrow>(edges, parts, group, options.parts, loads).run(owners, passes);
    } else {
      Refiner<wide>(edges, parts, group, options.parts, loads).run(owners, passes);
    }
  }
}

}  // namespace gasket
