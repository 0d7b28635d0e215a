#include <gasket/partition/metis/level.hpp>

#include <gasket/base/counting_sort.hpp>
#include <gasket/base/per_thread.hpp>
#include <gasket/base/random.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

namespace gasket {
namespace {

constexpr std::size_t grain = 1 << 12;

struct Link {
  Index slot;
  Tie tie;
};

/// Leaves one tie between any two nodes.
void sum_ties(Level& level) {
  Array<Index> sizes(level.homes.size());
  PerThread<TieSums> scratch;
  parallel_slices(sizes.size(), grain, [&](std::size_t first, std::size_t end) {
    TieSums& sums = scratch.mine();
    for (Index slot = first; slot < end; ++slot) {
      for (const Tie tie : level.ties_of(slot)) sums.add(tie);
      const std::span<const Tie> summed = sums.take();
      std::ranges::copy(summed, level.ties.data() + level.begin[slot]);
      sizes[slot] = static_cast<Index>(summed.size());
    }
  });
  std::size_t count = 0;
  for (Index slot = 0; slot < sizes.size(); ++slot) {
    const std::size_t from = std::exchange(level.begin[slot], count);
    for (Index i = 0; i < sizes[slot]; ++i) level.ties[count++] = level.ties[from + i];
  }
  level.begin.back() = count;
  level.ties.resize(count);
}

/// Sends each tie that `make(task, add)` passes to `add(node, tie)` to that node's home.
template <class Make>
void collect_ties(Level& level, std::size_t task_count, const Make& make) {
  const Homes& homes = level.homes;
  Cluster& cluster = homes.cluster();
  const std::size_t batch = std::size_t{8} * thread_count();
  const std::size_t batches = std::ranges::max(all_gather(cluster, slice_count(task_count, batch)));
  std::vector<std::vector<Array<Link>>> arrived(cluster.size());  // by sender, so in a fixed order
  for (std::size_t first = 0; first < batches * batch; first += batch) {
    const std::size_t count = std::min(batch, task_count - std::min(task_count, first));
    std::vector<std::vector<Array<Link>>> parcels(cluster.size(), std::vector<Array<Link>>(count));
    parallel_tasks(count, [&](std::size_t i) {
      // Ties between two nodes tend to come close together, and most are summed on the spot.
      constexpr int recent_bits = 8;
      std::array<std::pair<Index, Tie>, 1 << recent_bits> recent{};
      const auto send = [&](const std::pair<Index, Tie>& link) {
        if (link.second.strength == 0) return;
        parcels[homes.rank_of(link.first)][i].push_back({homes.slot_of(link.first), link.second});
      };
      make(first + i, [&](Index node, Tie tie) {
        auto& link = recent[((node * 0x9e3779b1U) ^ (tie.to * 0x85ebca6bU)) >> (32 - recent_bits)];
        if (link.first == node && link.second.to == tie.to) {
          link.second.strength += tie.strength;
        } else {
          send(std::exchange(link, {node, tie}));
        }
      });
      std::ranges::for_each(recent, send);
      parcels[cluster.rank()][i].shrink_to_fit();
    });
    parcels = all_to_all(cluster, std::move(parcels));
    for (int rank = 0; rank < cluster.size(); ++rank)
      std::ranges::move(parcels[rank], std::back_inserter(arrived[rank]));
  }

  const auto for_each_parcel = [&](const auto& visit) {
    for (const auto& from_worker : arrived) {
      for (const std::span<const Link> links : from_worker) {
        visit(links.size(),
              [links](std::size_t i) { return std::pair(links[i].slot, links[i].tie); });
      }
    }
  };
  level.ties.resize(count_items(for_each_parcel));
  level.begin = counting_sort<std::size_t>(
      homes.size(), for_each_parcel,
      [ties = level.ties.data()](std::size_t place, Tie tie) { ties[place] = tie; });
  arrived.clear();
  sum_ties(level);
}

/// A level without ties yet. Replaces each label by the index of its cluster's node, which stays at
/// the label's home, in the next free slot.
Level nodes_for(const Homes& homes, const Array<std::uint64_t>& loads, Array<Index>& labels) {
  Array<Index> node_slots(homes.size(), no_index);
  Array<std::uint64_t> node_loads;
  node_loads.reserve(homes.size());
  const auto node_for = [&](Index label_slot, std::uint64_t load) {
    Index& slot = node_slots[label_slot];
    if (slot == no_index) {
      slot = static_cast<Index>(node_loads.size());
      node_loads.push_back(0);
    }
    node_loads[slot] += load;
    return homes.vertex_at(slot);
  };
  struct Member {
    Index label;
    Index slot;
    std::uint64_t load;
  };
  Array<Member> away;
  for (Index slot = 0; slot < homes.size(); ++slot) {
    if (homes.is_here(labels[slot])) {
      labels[slot] = node_for(homes.slot_of(labels[slot]), loads[slot]);
    } else {
      away.push_back({labels[slot], slot, loads[slot]});
    }
  }
  const Array<Index> nodes = homes.ask<Member>(
      away, [](const Member& member) { return member.label; },
      [&](Index slot, const Member& member) { return node_for(slot, member.load); });
  for (std::size_t i = 0; i < away.size(); ++i) labels[away[i].slot] = nodes[i];

  const std::size_t most_slots = std::ranges::max(all_gather(homes.cluster(), node_loads.size()));
  Level level = {Homes(homes.cluster(), homes.count_for(static_cast<Index>(most_slots))),
                 std::move(node_loads)};
  level.loads.resize(level.homes.size(), 0);
  return level;
}

}  // namespace

std::span<Tie> TieSums::take() {
  constexpr std::size_t few = 8;
  summed_.clear();
  if (ties_.size() <= few) {
    for (const Tie tie : ties_) {
      const auto same = std::ranges::find(summed_, tie.to, &Tie::to);
      same == summed_.end() ? summed_.push_back(tie) : void(same->strength += tie.strength);
    }
    ties_.clear();
    return summed_;
  }
  // A table of this call's own size, as clearing one that a hub has grown would take longer.
  places_.assign(std::bit_ceil(4 * ties_.size()), no_index);
  const std::size_t mask = places_.size() - 1;
  for (const Tie tie : ties_) {
    std::size_t at = mix(tie.to) & mask;
    while (places_[at] != no_index && summed_[places_[at]].to != tie.to) at = (at + 1) & mask;
    if (places_[at] == no_index) {
      places_[at] = static_cast<Index>(summed_.size());
      summed_.push_back({tie.to, 0});
    }
    summed_[places_[at]].strength += tie.strength;
  }
  ties_.clear();
  return summed_;
}

Level first_level(const OwnedEdges& edges, const Array<std::uint64_t>& loads, Array<Index>& labels,
                  std::uint64_t seed) {
  const std::uint64_t sample = edges.leisurely ? 64 : 8;
  Level level = nodes_for(edges.homes(), loads, labels);
  const Array<Index> node_of = edges.replicas.pull(labels);
  const std::uint64_t salt = mix(seed);
  collect_ties(level, edges.chunk_count(), [&](std::size_t chunk, const auto& add) {
    edges.for_each_owner(chunk, [&](Index owner) {
      const std::uint64_t owner_degree = edges.degrees[owner];
      const Index node = node_of[owner];
      Index last = owner;
      for (const Index head : edges.row(owner)) {
        if (std::exchange(last, head) == head || node_of[head] == node) continue;
        const std::uint64_t draw = mix(salt ^ (std::uint64_t{owner} << 32 | head)) >> 32;
        const std::uint64_t head_degree = edges.degrees[head];
        // To cut an edge between small vertices costs a replica; a hub has its replicas already.
        const float strength = 1 + (256 / static_cast<float>(std::max(owner_degree, head_degree)));
        if (draw * owner_degree < sample << 32) add(node, {node_of[head], strength});
        if (draw * head_degree < sample << 32) add(node_of[head], {node, strength});
      }
    });
  });
  return level;
}

Level contract(Level level, Array<Index>& labels) {
  const Homes& homes = level.homes;
  Level next = nodes_for(homes, level.loads, labels);
  const Replicas neighbours = neighbours_in(level);
  const Array<Index> node_of = neighbours.pull(labels);
  collect_ties(next, slice_count(homes.size(), grain), [&](std::size_t task, const auto& add) {
    for (Index slot = task * grain; slot < std::min<std::size_t>(homes.size(), (task + 1) * grain);
         ++slot) {
      for (const auto [to, strength] : level.ties_of(slot)) {
        const Index node = node_of[neighbours.set().number_of(to)];
        if (node != labels[slot]) add(labels[slot], {node, strength});
      }
    }
  });
  return next;
}

Replicas neighbours_in(const Level& level) {
  IndexSet nodes(level.homes.vertex_count());
  parallel_each(level.ties.size(), [&](std::size_t i) { nodes.insert(level.ties[i].to); });
  nodes.number();
  return {level.homes, std::move(nodes)};
}

}  // namespace gasket
