#include <gasket/toolkits/support/roster.hpp>

#include <gasket/base/counting_sort.hpp>

#include <algorithm>
#include <numeric>

namespace gasket {

Roster::Roster(Cluster& cluster, Index own_count)
    : cluster_(&cluster), own_count_(own_count), starts_(all_gather(cluster, own_count)) {
  starts_.push_back(0);
  std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), Index{0});
  first_ = starts_[cluster.rank()];
}

Roster::Roster(const Graph& graph) : Roster(graph.cluster(), graph.layout().master_count) {
  locals_.reserve(graph.layout().masters.size());
  for (const Replica& master : graph.layout().masters) enrol(starts_[master.rank] + master.local);
}

int Roster::owner(Index global) const {
  return static_cast<int>(std::ranges::upper_bound(starts_, global) - starts_.begin()) - 1;
}

Index Roster::find_foreign(Index global) const {
  const auto found = locals_.find(global);
  return found == locals_.end() ? no_index : found->second;
}

Index Roster::enrol(Index global) {
  if (global - first_ < own_count_) return global - first_;
  const auto [entry, is_new] = locals_.try_emplace(global, size());
  if (is_new) foreign_.push_back(global);
  return entry->second;
}

Roster::Links Roster::link(Index first, Index last) const {
  std::vector<Array<Index>> theirs(cluster_->size());
  std::vector<Array<Index>> mine(cluster_->size());
  for (Index node = first; node < last; ++node) {
    const int rank = owner(global(node));
    theirs[rank].push_back(global(node) - starts_[rank]);
    mine[rank].push_back(node);
  }
  return {all_to_all(*cluster_, std::move(theirs)), std::move(mine)};
}

/// Sends each peer the rows that are picked for it, with global numbers.
std::vector<Adjacency> Roster::swap_rows(const Adjacency& rows,
                                         std::span<const Array<Index>> picked) const {
  std::vector<Adjacency> parcels(picked.size());
  parallel_tasks(picked.size(), [&](std::size_t peer) {
    for (const Index node : picked[peer]) parcels[peer].copy_row(rows, node);
    for (Index& neighbour : parcels[peer].neighbours) neighbour = global(neighbour);
  });
  return all_to_all(*cluster_, std::move(parcels));
}

Adjacency Roster::join_rows_at_owners(Adjacency rows) {
  if (cluster_->size() == 1) return rows;
  const Links links = link(own_count_, size());
  std::vector<Adjacency> parts = swap_rows(rows, links.foreign);
  for (Adjacency& part : parts) {
    for (Index& neighbour : part.neighbours) neighbour = enrol(neighbour);
  }
  parts[cluster_->rank()] = std::move(rows);
  // A run is one row of a part.
  const auto for_each_run = [&](const auto& visit) {
    const auto visit_row = [&](Index node, const Adjacency& part, Index row) {
      visit(part.degree(row), [&part, node, first = part.begin[row]](std::size_t i) {
        return std::pair(node, std::pair(part.neighbours[first + i], part.weight(first + i)));
      });
    };
    for (Index node = 0; node < own_count_; ++node) visit_row(node, parts[cluster_->rank()], node);
    for_each_peer(*cluster_, [&](int peer) {
      const Array<Index>& nodes = links.own[peer];
      for (Index row = 0; row < nodes.size(); ++row) visit_row(nodes[row], parts[peer], row);
    });
  };
  Adjacency whole;
  whole.neighbours.resize(count_items(for_each_run));
  if (std::ranges::any_of(parts, [](const Adjacency& part) { return !part.weights.empty(); })) {
    whole.weights.resize(whole.neighbours.size());
  }
  whole.begin = counting_sort<std::uint64_t>(
      own_count_, for_each_run, [&](std::uint64_t place, std::pair<Index, double> edge) {
        whole.neighbours[place] = edge.first;
        if (!whole.weights.empty()) whole.weights[place] = edge.second;
      });
  return whole;
}

Adjacency Roster::fetch_rows(const Adjacency& own_rows, Index first, Index last) const {
  const Links links = link(first, last);
  const std::vector<Adjacency> parts = swap_rows(own_rows, links.own);
  return make_adjacency(last - first, [&](Index begin, Index end, Adjacency& rows) {
    for (Index node = first + begin; node < first + end; ++node) {
      const int peer = owner(global(node));
      const Adjacency& part = parts[peer];
      const auto row =
          std::ranges::lower_bound(links.foreign[peer], node) - links.foreign[peer].begin();
      for (std::uint64_t i = part.begin[row]; i < part.begin[row + 1]; ++i) {
        const Index neighbour = find(part.neighbours[i]);
        if (neighbour != no_index) rows.neighbours.push_back(neighbour);
      }
      rows.end_row();
    }
  });
}

}  // namespace gasket
