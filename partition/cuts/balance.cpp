// Measuring a cut, and repairing its balance.

#include <gasket/partition/cuts/cuts.hpp>

#include <gasket/partition/count_by_part.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

namespace gasket {
namespace {

using Loads = std::vector<std::uint64_t>;

Loads added(Loads a, const Loads& b) {
  std::ranges::transform(a, b, a.begin(), std::plus());
  return a;
}

/// What one worker may take out of each part, and put into each.
struct Quota {
  Loads out;
  Loads in;
};

/// Every worker works out the same plan. The lightest parts are filled first, and workers take
/// turns, so that few parts get any one vertex.
Quota plan(std::span<const Loads> by_worker, Loads loads, std::uint64_t limit, int rank) {
  std::vector<std::size_t> takers(loads.size());
  std::iota(takers.begin(), takers.end(), 0);
  std::ranges::sort(takers, {}, [&](std::size_t part) { return std::pair(loads[part], part); });
  auto taker = takers.begin();
  Quota quota = {Loads(loads.size()), Loads(loads.size())};
  for (int worker = 0; worker <= rank; ++worker) {
    std::uint64_t moving = 0;
    for (std::size_t part = 0; part < loads.size(); ++part) {
      quota.out[part] =
          std::min(by_worker[worker][part], loads[part] - std::min(loads[part], limit));
      loads[part] -= quota.out[part];
      moving += quota.out[part];
    }
    // Bundles do not fit exactly, so the last worker with anything to move gets all spare room.
    const bool last = std::ranges::max(loads) <= limit;
    for (; taker != takers.end() && (moving > 0 || (last && worker == rank)); ++taker) {
      const std::uint64_t room = limit - std::min(limit, loads[*taker]);
      const std::uint64_t taken = last ? room : std::min(room, moving);
      if (worker == rank) quota.in[*taker] = taken;
      loads[*taker] += taken;
      moving -= std::min(moving, taken);
      if (taken < room) break;
    }
  }
  return quota;
}

void move_surplus(const OwnedEdges& edges, EdgeParts& parts, Quota quota) {
  auto taker = std::ranges::max_element(quota.in);
  for (Index owner = 0; owner < edges.replicas.size(); ++owner) {
    for (EdgeIndex edge = edges.begin[owner], end = 0; edge < edges.begin[owner + 1]; edge = end) {
      end = edges.bundle_end(owner, edge);
      const std::uint64_t count = end - edge;
      std::uint64_t& out = quota.out[parts[edge]];
      if (out == 0) continue;
      if (*taker < count) taker = std::ranges::max_element(quota.in);
      if (*taker < count) continue;
      *taker -= count;
      out -= std::min(out, count);
      std::fill_n(&parts[edge], count, static_cast<Rank>(taker - quota.in.begin()));
    }
  }
}

}  // namespace

std::uint64_t load_limit(std::uint64_t edge_count, int part_count) {
  return std::max<std::uint64_t>(edge_count * 103 / 100 / part_count,
                                 slice_count(edge_count, part_count));
}

std::vector<std::uint64_t> part_loads(const OwnedEdges& edges, const EdgeParts& parts,
                                      int part_count) {
  return all_reduce(edges.cluster(), count_by_part(parts, part_count), added);
}

void rebalance(const OwnedEdges& edges, EdgeParts& parts, int part_count) {
  constexpr int attempts = 4;  // each leaves only what did not fit into the room that was left
  const std::uint64_t limit = load_limit(edges.total, part_count);
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const std::vector<Loads> by_worker =
        all_gather(edges.cluster(), count_by_part(parts, part_count));
    const Loads loads =
        std::accumulate(by_worker.begin(), by_worker.end(), Loads(part_count), added);
    if (std::ranges::max(loads) <= limit) return;
    move_surplus(edges, parts, plan(by_worker, loads, limit, edges.cluster().rank()));
  }
}

std::uint64_t count_replicas(const OwnedEdges& edges, const EdgeParts& parts, int part_count) {
  std::uint64_t count = 0;
  for (int word = 0; word * 64 < part_count; ++word) {
    Array<std::uint64_t> present(edges.replicas.size(), 0);
    const auto add = [&](Index vertex, std::uint64_t bits) {
      const std::atomic_ref has(present[vertex]);
      if ((has.load(std::memory_order_relaxed) & bits) != bits)
        has.fetch_or(bits, std::memory_order_relaxed);
    };
    parallel_tasks(edges.chunk_count(), [&](std::size_t chunk) {
      edges.for_each_owner(chunk, [&](Index owner) {
        std::uint64_t all = 0;
        for (EdgeIndex edge = edges.begin[owner]; edge < edges.begin[owner + 1]; ++edge) {
          if (parts[edge] / 64 != word) continue;
          all |= 1ULL << parts[edge] % 64;
          add(edges.heads[edge], 1ULL << parts[edge] % 64);
        }
        add(owner, all);
      });
    });
    Array<std::uint64_t> anywhere(edges.homes().size(), 0);
    edges.replicas.push(present, [&](Index slot, std::uint64_t bits) { anywhere[slot] |= bits; });
    for (const std::uint64_t bits : anywhere) count += std::popcount(bits);
  }
  return all_reduce(edges.cluster(), count);
}

}  // namespace gasket
