#include <gasket/toolkits/groups.hpp>

#include <gasket/base/radix_sort.hpp>
#include <gasket/cluster/collectives.hpp>

#include <algorithm>

namespace gasket {
namespace {

std::vector<Group> merged(std::vector<Group> groups) {
  Array<Group> spare(groups.size());
  std::vector<Group> distinct;
  for (const Group group :
       radix_sort<Group>(groups, spare, 32, [](Group of) { return of.label.index; })) {
    if (distinct.empty() || distinct.back().label != group.label) {
      distinct.push_back({group.label, 0});
    }
    distinct.back().size += group.size;
  }
  return distinct;
}

std::vector<Group> joined(std::vector<Group> first, const std::vector<Group>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Group> largest(std::vector<Group> groups, std::size_t most) {
  most = std::min(most, groups.size());
  std::ranges::partial_sort(groups, groups.begin() + most, {},
                            [](Group group) { return std::pair(~group.size, group.label); });
  groups.resize(most);
  return groups;
}

}  // namespace

Groups count_groups(const Graph& graph, const VertexData<Label>& labels, std::size_t most) {
  Cluster& cluster = graph.cluster();
  std::vector<Group> groups;
  for (const Label label : labels.local) {
    if (groups.empty() || groups.back().label != label) groups.push_back({label, 0});
    ++groups.back().size;
  }
  std::vector<std::vector<Group>> parcels(cluster.size());
  for (const Group group : merged(std::exchange(groups, {}))) {
    parcels[group.label.index % cluster.size()].push_back(group);
  }
  for (const std::vector<Group>& parcel : all_to_all(cluster, std::move(parcels))) {
    groups = joined(std::move(groups), parcel);
  }
  groups = merged(std::move(groups));
  const Index count = all_reduce(cluster, static_cast<Index>(groups.size()));
  return {count, largest(all_reduce(cluster, largest(std::move(groups), most), joined), most)};
}

}  // namespace gasket
