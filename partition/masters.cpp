#include <gasket/partition/masters.hpp>

#include <gasket/base/counting_sort.hpp>

#include <algorithm>
#include <numeric>

namespace gasket {
namespace {

/// By worker, then by the place of a part among those that the worker holds.
template <class T>
using ByPart = std::vector<std::vector<T>>;

template <class T>
T& of_part(ByPart<T>& lists, int part) {
  return lists[part % lists.size()][part / lists.size()];
}

/// The parts that have each of this home's vertices.
struct Holders {
  Holders(ByPart<Array<Index>>& slots, int part_count, Index slot_count) {
    const auto for_each_part = [&](const auto& visit) {
      for (int part = 0; part < part_count; ++part) {
        const std::span<const Index> held = of_part(slots, part);
        visit(held.size(),
              [=](std::size_t i) { return std::pair(held[i], static_cast<Rank>(part)); });
      }
    };
    parts.resize(count_items(for_each_part));
    begin = counting_sort<std::size_t>(slot_count, for_each_part,
                                       [&](std::size_t place, Rank part) { parts[place] = part; });
  }

  std::span<const Rank> operator[](Index slot) const {
    return {parts.data() + begin[slot], parts.data() + begin[slot + 1]};
  }

  Array<std::size_t> begin;
  Array<Rank> parts;
};

/// Vertices with the least choice go first, each to the part that has the fewest masters so far.
Array<Role> choose(const Homes& homes, const Holders& holders, int part_count) {
  Cluster& cluster = homes.cluster();
  Array<Role> roles(homes.size());
  std::vector<Rank> all_parts(part_count);
  std::iota(all_parts.begin(), all_parts.end(), 0);
  std::vector<std::uint64_t> masters(part_count);
  using Choices = std::pair<std::size_t, std::size_t>;
  for (const auto& [least, most] :
       {Choices(1, 1), Choices(2, 2), Choices(3, part_count), Choices(0, 0)}) {
    std::vector<Index> added(part_count);
    // The other homes are taken to choose as this one does, and break ties in another order.
    const auto expected = [&](Rank part) {
      return std::pair(masters[part] + (std::uint64_t{added[part]} * cluster.size()),
                       (part + cluster.rank()) % part_count);
    };
    for (Index slot = 0; slot < homes.size(); ++slot) {
      const std::span<const Rank> parts = holders[slot];
      if (parts.size() < least || parts.size() > most) continue;
      roles[slot] = {std::ranges::min(parts.empty() ? all_parts : parts, {}, expected),
                     parts.size() > 1};
      ++added[roles[slot].master];
    }
    for (const std::vector<Index>& at_home : all_gather(cluster, added)) {
      std::ranges::transform(masters, at_home, masters.begin(), std::plus());
    }
  }
  return roles;
}

struct Reply {
  Array<Role> roles;
  Array<Index> isolated;

  void serialize(auto& archive) { archive(roles, isolated); }
};

}  // namespace

std::vector<PartRoles> choose_masters(const Homes& homes, int part_count,
                                      std::span<const Array<Index>> vertices) {
  Cluster& cluster = homes.cluster();
  ByPart<Array<Index>> slots(cluster.size(), std::vector<Array<Index>>(vertices.size()));
  parallel_tasks(vertices.size(), [&](std::size_t held) {
    for (auto& to_home : slots) to_home[held].reserve(homes.share_of(vertices[held].size()));
    for (const Index vertex : vertices[held]) {
      slots[homes.rank_of(vertex)][held].push_back(homes.slot_of(vertex));
    }
  });
  slots = all_to_all(cluster, std::move(slots));
  const Holders holders(slots, part_count, homes.size());
  const Array<Role> roles = choose(homes, holders, part_count);

  ByPart<Reply> replies(cluster.size());
  for (int part = 0; part < part_count; ++part) {
    Reply& reply = replies[part % cluster.size()].emplace_back();
    reply.roles.reserve(of_part(slots, part).size());
    for (const Index slot : std::exchange(of_part(slots, part), {}))
      reply.roles.push_back(roles[slot]);
  }
  for (Index slot = 0; slot < homes.size(); ++slot) {
    if (holders[slot].empty())
      of_part(replies, roles[slot].master).isolated.push_back(homes.vertex_at(slot));
  }
  replies = all_to_all(cluster, std::move(replies));

  std::vector<PartRoles> result(vertices.size());
  parallel_tasks(vertices.size(), [&](std::size_t held) {
    auto& [part_roles, isolated] = result[held];
    std::vector<std::size_t> next(cluster.size());
    part_roles.reserve(vertices[held].size());
    for (const Index vertex : vertices[held]) {
      const int home = homes.rank_of(vertex);
      part_roles.push_back(replies[home][held].roles[next[home]++]);
    }
    for (const std::vector<Reply>& from_home : replies) {
      isolated.insert(isolated.end(), from_home[held].isolated.begin(),
                      from_home[held].isolated.end());
    }
  });
  return result;
}

Array<Role> find_masters(const Homes& homes, std::span<const Index> masters,
                         std::span<const Index> vertices) {
  Parcels<Index> slots(homes.cluster().size());
  for (const Index master : masters) slots[homes.rank_of(master)].push_back(homes.slot_of(master));
  slots = all_to_all(homes.cluster(), std::move(slots));
  Array<Role> roles(homes.size());
  for (std::size_t rank = 0; rank < slots.size(); ++rank) {
    for (const Index slot : slots[rank]) roles[slot] = {static_cast<Rank>(rank), true};
  }
  return homes.look_up(vertices, roles);
}

}  // namespace gasket
