#include <gasket/toolkits/recommend/test_set.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/vertex_order.hpp>
#include <gasket/toolkits/recommend/top_items.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gasket::factorisation {

TestSet::TestSet(Cluster& cluster, const UserRatings& ratings, const FactorModel& model,
                 const RatingRows* rows)
    : ratings_(ratings), model_(model) {
  for (Index slot = 0; slot < ratings.size(); ++slot) {
    for (const auto [item, value] : ratings.held_out(slot)) pairs_.push_back({slot, item, value});
  }
  if (rows != nullptr) add_rows(*rows, cluster.rank() == 0);
  const std::uint64_t cold = std::ranges::count_if(pairs_, [&](const Pair& pair) {
    return pair.slot == no_index || ratings.training(pair.slot).empty() ||
           pair.item >= model.items.counts.size() || model.items.counts[pair.item] == 0;
  });
  size_ = all_reduce<std::uint64_t>(cluster, pairs_.size());
  cold_pairs_ = all_reduce(cluster, cold);
  if (model.objective.implicit) keep_what_lists_can_find();
}

void TestSet::add_rows(const RatingRows& rows, bool with_unknown_users) {
  const bool implicit = model_.objective.implicit;
  if (rows.pairs.empty()) throw InputError("the test set is empty");
  if (rows.ratings.empty() && !implicit) throw InputError("the test set has no ratings");
  const Array<Index> users = places_in(model_.users.ids, rows.users);
  const Array<Index> items = places_in(model_.items.ids, rows.items);
  const auto item_count = static_cast<Index>(model_.items.ids.size());
  for (std::size_t i = 0; i < rows.pairs.size(); ++i) {
    const auto [user, item] = rows.pairs[i];
    const Index slot = users[user] == no_index ? no_index : ratings_.slot_of[users[user]];
    const float rating = rows.ratings.empty() ? 1 : checked_rating(rows.ratings[i], implicit);
    const bool mine = slot != no_index || (users[user] == no_index && with_unknown_users);
    if (!mine || (implicit && rating == 0)) continue;
    pairs_.push_back({slot, items[item] == no_index ? item_count + item : items[item], rating});
  }
  std::ranges::sort(pairs_, {},
                    [](Pair pair) { return std::uint64_t{pair.slot} << 32 | pair.item; });
}

bool TestSet::is_trained_on(Index slot, Index item) const {
  return std::ranges::binary_search(ratings_.training(slot), item, {}, &Rating::item);
}

void TestSet::keep_what_lists_can_find() {
  std::erase_if(pairs_, [&](const Pair& pair) {
    return pair.slot == no_index || ratings_.training(pair.slot).empty() ||
           is_trained_on(pair.slot, pair.item);
  });
  const auto same = [](const Pair& a, const Pair& b) {
    return a.slot == b.slot && a.item == b.item;
  };
  pairs_.erase(std::unique(pairs_.begin(), pairs_.end(), same), pairs_.end());
}

double TestSet::rmse(Cluster& cluster, const FactorTable& users, const FactorTable& items) const {
  std::vector<double> squares(slice_count(pairs_.size(), light_grain));
  const std::size_t item_count = items.size();
  parallel_slices(pairs_.size(), light_grain, [&](std::size_t begin, std::size_t end) {
    double total = 0;
    for (const auto [slot, item, rating] : std::span(pairs_).subspan(begin, end - begin)) {
      const float sum = pair_sum(users, slot, items, item < item_count ? item : no_index);
      const double error = model_.objective.score(sum) - rating;
      total += error * error;
    }
    squares[begin / light_grain] = total;
  });
  const double total = all_reduce(cluster, std::accumulate(squares.begin(), squares.end(), 0.0));
  return std::sqrt(total / static_cast<double>(size_));
}

std::optional<RankingQuality> TestSet::ranking(Cluster& cluster, const FactorTable& users,
                                               const FactorTable& items, std::size_t top,
                                               double most_users) const {
  Array<Index> slots;
  for (const Pair& pair : pairs_) {
    if (slots.empty() || slots.back() != pair.slot) slots.push_back(pair.slot);
  }
  const double share = most_users / all_reduce(cluster, static_cast<double>(slots.size()));
  std::erase_if(slots, [&](Index slot) { return Random(ratings_.indices[slot]).real() >= share; });
  const TopLists lists =
      top_items(users.pick(slots), items, all_below(items.size()), top,
                [&](std::size_t owner, Index item) { return is_trained_on(slots[owner], item); });

  const auto discount = [](std::size_t place) { return 1 / std::log2(place + 2); };
  RankingQuality sums;
  for (std::size_t owner = 0; owner < slots.size(); ++owner) {
    const auto wanted = std::ranges::equal_range(pairs_, slots[owner], {}, &Pair::slot);
    double hits = 0;
    double gain = 0;
    double best_gain = 0;
    for (std::size_t place = 0; place < lists[owner].size(); ++place) {
      if (!std::ranges::binary_search(wanted, lists[owner][place].item, {}, &Pair::item)) continue;
      ++hits;
      gain += discount(place);
    }
    for (std::size_t place = 0; place < std::min(top, wanted.size()); ++place) {
      best_gain += discount(place);
    }
    sums.precision += hits / static_cast<double>(top);
    sums.recall += hits / static_cast<double>(wanted.size());
    sums.ndcg += gain / best_gain;
  }
  const double count = all_reduce(cluster, static_cast<double>(slots.size()));
  if (count == 0) return std::nullopt;
  const auto mean = [&](double sum) { return all_reduce(cluster, sum) / count; };
  return RankingQuality{mean(sums.precision), mean(sums.recall), mean(sums.ndcg)};
}

}  // namespace gasket::factorisation
