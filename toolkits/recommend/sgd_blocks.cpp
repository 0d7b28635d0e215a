#include <gasket/toolkits/recommend/sgd_blocks.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/radix_sort.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/vertex_order.hpp>

#include <algorithm>
#include <numeric>

namespace gasket::factorisation {
namespace {

/// Enough groups to keep every thread busy, and for a block's rows to fit a core's own cache.
std::size_t choose_side(Cluster& cluster, const Training& training) {
  constexpr std::size_t cached_bytes = 384 << 10;
  constexpr std::size_t most_for_the_cache = 256;
  const std::size_t rows = training.users.size() + (training.items.size() / cluster.size());
  const std::size_t for_the_cache = rows * training.items.stride() * sizeof(float) / cached_bytes;
  const std::size_t side = std::max<std::size_t>(
      4 * thread_count(), std::clamp<std::size_t>(for_the_cache, 8, most_for_the_cache));
  return std::ranges::max(all_gather(cluster, side));
}

Array<Index> user_counts(const UserRatings& ratings) {
  Array<Index> counts(ratings.size());
  for (std::size_t slot = 0; slot < ratings.size(); ++slot) {
    counts[slot] = static_cast<Index>(ratings.training(slot).size());
  }
  return counts;
}

}  // namespace

Grouping::Grouping(std::span<const Index> count_of, std::size_t groups) : begin{0} {
  Array<Index> vertices = all_below(count_of.size());
  Array<Index> spare(count_of.size());
  const std::span<const Index> busiest_first =
      radix_sort<Index>(vertices, spare, 32, [&](Index vertex) { return ~count_of[vertex]; });
  // They are dealt to the groups forth and back, so that no group always gets the busier one.
  for (std::size_t group = 0; group < groups; ++group) {
    for (std::size_t deal = 0; deal * groups < count_of.size(); ++deal) {
      const std::size_t i = (deal * groups) + (deal % 2 == 0 ? group : groups - 1 - group);
      if (i >= count_of.size()) continue;
      order.push_back(busiest_first[i]);
      counts.push_back(count_of[order.back()]);
    }
    begin.push_back(static_cast<Index>(order.size()));
  }
}

SgdBlocks::SgdBlocks(Cluster& cluster, const Training& training, std::uint64_t seed)
    : side_(choose_side(cluster, training)),
      users_(user_counts(training.ratings()), side_),
      items_(training.item_counts(), side_ * cluster.size()),
      rows_(side_) {
  const UserRatings& ratings = training.ratings();
  const std::size_t item_groups = side_ * cluster.size();
  struct Home {
    Index group;
    Index place;
  };
  Array<Home> homes(items_.order.size());
  for (Index group = 0; group < item_groups; ++group) {
    for (Index place = items_.begin[group]; place < items_.begin[group + 1]; ++place) {
      homes[items_.order[place]] = {group, place};
    }
  }
  std::vector<std::size_t> row_begin(side_ + 1);
  for (std::size_t group = 0; group < side_; ++group) {
    row_begin[group + 1] = row_begin[group];
    for (const Index slot : users_.group(group))
      row_begin[group + 1] += ratings.training(slot).size();
  }
  samples_.resize(row_begin.back());

  const auto mean = static_cast<float>(training.objective().mean);
  parallel_tasks(side_, [&](std::size_t group) {
    Row& row = rows_[group];
    row = {samples_.data() + row_begin[group], std::vector<std::size_t>(item_groups + 1)};
    for (const Index slot : users_.group(group)) {
      for (const Rating rating : ratings.training(slot)) ++row.begin[homes[rating.item].group + 1];
    }
    std::inclusive_scan(row.begin.begin(), row.begin.end(), row.begin.begin());
    std::vector<std::size_t> next = row.begin;
    for (Index place = users_.begin[group]; place < users_.begin[group + 1]; ++place) {
      for (const Rating rating : ratings.training(users_.order[place])) {
        const Home home = homes[rating.item];
        row.samples[next[home.group]++] = {place, home.place, rating.value - mean};
      }
    }
    Random random(seed, (cluster.rank() * side_) + group);
    for (std::size_t column = 0; column < item_groups; ++column) {
      shuffle(std::span(row.samples + row.begin[column], row.samples + row.begin[column + 1]),
              random);
    }
  });
}

}  // namespace gasket::factorisation
