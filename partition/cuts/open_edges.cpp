#include <gasket/partition/cuts/open_edges.hpp>

#include <gasket/base/counting_sort.hpp>

#include <algorithm>
#include <bit>

namespace gasket {

OpenEdges::OpenEdges(const OwnedEdges& edges, Rank last_part)
    : edges_(&edges),
      open_(last_part),
      parts_(edges.heads.size(), last_part),
      owners_(edges.heads.size()),
      owners_begin_(edges.replicas.size(), 0),
      is_member_(edges.replicas.size(), 0) {
  const Index size = edges.replicas.size();
  // As many as take less room than the edges.
  tallies_.resize(
      std::clamp<std::size_t>(edges.heads.size() / 2 / (size + 1UL), 1, thread_count()));
  for (Tally& tally : tallies_)
    tally = {Array<Index>(size, 0), Array<std::uint64_t>(slice_count(size, 64), 0)};
  list_owners();
}

/// A counting sort, in which each tally serves a run of chunks.
void OpenEdges::list_owners() {
  const auto for_each_row = [&](const auto& visit) {
    parallel_tasks(tallies_.size(), [&](std::size_t task) {
      Index* const counts = tallies_[task].edges.data();
      const auto first_chunk = [&](std::size_t of) {
        return edges_->chunk_count() * of / tallies_.size();
      };
      for (std::size_t chunk = first_chunk(task); chunk < first_chunk(task + 1); ++chunk) {
        edges_->for_each_owner(chunk,
                               [&](Index owner) { visit(owner, edges_->row(owner), counts); });
      }
    });
  };
  for_each_row([](Index owner, std::span<const Index> heads, Index* counts) {
    for (const Index head : heads) counts[head] += head != owner ? 1 : 0;
  });
  EdgeIndex total = 0;
  for (Index head = 0; head < owners_begin_.size(); ++head) {
    owners_begin_[head] = total;
    for (Tally& tally : tallies_) total += std::exchange(tally.edges[head], total);
  }
  for_each_row([owners = owners_.data()](Index owner, std::span<const Index> heads, Index* next) {
    scatter_items(
        0, heads.size(), [=](std::size_t i) { return heads[i]; },
        [=](Index head) { return std::exchange(next[head], next[head] + (head != owner ? 1 : 0)); },
        [=](Index place, Index head) {
          if (head != owner) owners[place] = owner;
        });
  });
  owners_end_ = tallies_.back().edges;
  for (Tally& tally : tallies_) std::ranges::fill(tally.edges, 0);
}

/// Calls `visit(neighbour, 1)` for each open edge, and `visit(neighbour, 0)` for some others.
template <class Visit>
void OpenEdges::for_each_neighbour(Index local, const Visit& visit) const {
  const Rank* part = parts_.data() + edges_->begin[local];
  const Rank open = open_;
  for (const Index head : edges_->row(local)) {
    visit(head, static_cast<Index>(*part++ == open) & static_cast<Index>(head != local));
  }
  for (const Index owner : owners_of(local)) visit(owner, 1);
}

Parcels<Index> OpenEdges::outside_neighbours(std::span<const Index> vertices,
                                             std::size_t most_each) const {
  const Replicas& replicas = edges_->replicas;
  Parcels<Index> slots(edges_->cluster().size());
  for (const Index vertex : vertices) {
    if (!replicas.set().contains(vertex)) continue;
    std::size_t found = 0;
    for_each_neighbour(replicas.set().number_of(vertex), [&](Index neighbour, Index open) {
      if (open == 0 || is_member_[neighbour] != 0 || found++ >= most_each) return;
      slots[replicas.homes().rank_of(replicas.indices()[neighbour])].push_back(
          edges_->slot_of(neighbour));
    });
  }
  return slots;
}

// Most of an expansion's time goes here, so no branch and no address waits for a count.
void OpenEdges::count_neighbours(std::span<const Index> members, std::size_t stride, Tally& tally,
                                 Parcels<Count>& counts) const {
  Index* const edge_counts = tally.edges.data();
  std::uint64_t* const touched = tally.touched.data();
  std::size_t steps = 0;
  for (std::size_t i = 0; i < members.size(); i += stride) {
    for_each_neighbour(members[i], [&](Index neighbour, Index open) {
      edge_counts[neighbour] += open;
      touched[neighbour / 64] |= std::uint64_t{open} << neighbour % 64;
    });
    steps += edges_->row(members[i]).size() + owners_of(members[i]).size();
  }
  const Homes homes = edges_->homes();
  const Index* indices = edges_->replicas.indices().data();
  const auto send = [&](std::size_t word) {
    for (std::uint64_t bits = std::exchange(touched[word], 0); bits != 0; bits &= bits - 1) {
      const std::size_t local = (word * 64) + std::countr_zero(bits);
      counts[homes.rank_of(indices[local])].push_back(
          {homes.slot_of(indices[local]), std::exchange(edge_counts[local], 0)});
    }
  };
  if (2 * steps > tally.touched.size()) {
    for (std::size_t word = 0; word < tally.touched.size(); ++word) send(word);
    return;
  }
  for (std::size_t i = 0; i < members.size(); i += stride) {
    for_each_neighbour(members[i], [&](Index neighbour, Index) { send(neighbour / 64); });
  }
}

Parcels<OpenEdges::Count> OpenEdges::join(std::span<const Index> vertices) {
  constexpr std::size_t least_for_a_task = 16;
  const IndexSet& here = edges_->replicas.set();
  const std::size_t first = members_.size();
  for (const Index vertex : vertices) {
    if (!here.contains(vertex)) continue;
    members_.push_back(here.number_of(vertex));
    is_member_[members_.back()] = 1;
  }
  const std::size_t tasks =
      std::clamp<std::size_t>((members_.size() - first) / least_for_a_task, 1, tallies_.size());
  std::vector<Parcels<Count>> counts(tasks, Parcels<Count>(edges_->cluster().size()));
  parallel_tasks(tasks, [&](std::size_t task) {
    count_neighbours(std::span(members_).subspan(first + task), tasks, tallies_[task],
                     counts[task]);
  });
  for (std::size_t task = 1; task < tasks; ++task) {
    for (std::size_t home = 0; home < counts[0].size(); ++home) {
      counts[0][home].insert(counts[0][home].end(), counts[task][home].begin(),
                             counts[task][home].end());
    }
  }
  return std::move(counts[0]);
}

void OpenEdges::close(Rank part) {
  constexpr std::size_t grain = 256;
  parallel_slices(members_.size(), grain, [&, open = open_](std::size_t begin, std::size_t end) {
    Array<std::uint8_t> scratch;
    const std::uint8_t* is_member = is_member_.data();
    for (const Index member : std::span(members_).subspan(begin, end - begin)) {
      Rank* placed = parts_.data() + edges_->begin[member];
      for (const Index head : edges_->row(member)) {
        const int inside = static_cast<int>(*placed == open) & is_member[head];
        *placed++ += static_cast<Rank>(inside * (part - open));
      }
      // Looking up first lets the cache misses overlap.
      const std::span<const Index> owners = owners_of(member);
      const std::span<std::uint8_t> closes = first_of(scratch, owners.size());
      std::ranges::transform(owners, closes.begin(),
                             [is_member](Index owner) { return is_member[owner]; });
      Index* kept = owners_.data() + owners_begin_[member];
      for (std::size_t i = 0; i < owners.size(); ++i) {
        *kept = owners[i];
        kept += 1 - closes[i];
      }
      owners_end_[member] = static_cast<EdgeIndex>(kept - owners_.data());
    }
  });
  for (const Index member : std::exchange(members_, {})) is_member_[member] = 0;
}

}  // namespace gasket
