#include <gasket/base/error.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "toolkits/ratings.hpp"

namespace gasket::test {
namespace {

/// The `top` items by `score`, which is NaN for those that are not to be listed.
std::vector<Index> best_by(const FactorModel& model, std::size_t top,
                           const std::function<double(Index)>& score) {
  std::multimap<double, Index> ranked;
  for (Index item = 0; item < model.items.ids.size(); ++item) {
    if (!std::isnan(score(item))) ranked.emplace(-score(item), item);
  }
  std::vector<Index> best;
  for (const auto& entry : ranked) {
    if (best.size() < top) best.push_back(entry.second);
  }
  return best;
}

/// Near ties may fall either way, so scores are compared and not items.
void expect_best(const FactorModel& model, std::span<const ScoredItem> list, std::size_t top,
                 const std::function<double(Index)>& score) {
  const std::vector<Index> best = best_by(model, top, score);
  ASSERT_EQ(list.size(), best.size());
  for (std::size_t i = 0; i < best.size(); ++i)
    EXPECT_NEAR(score(list[i].item), score(best[i]), 1e-5);
}

RatingRows rows_of(const std::vector<std::map<Index, double>>& ratings, const FactorModel& model) {
  RatingRows rows = {model.users.ids, model.items.ids};
  for (Index user = 0; user < ratings.size(); ++user) {
    for (const auto& [item, rating] : ratings[user]) {
      rows.pairs.push_back({user, item});
      rows.ratings.push_back(rating);
    }
  }
  return rows;
}

TEST(Recommend, ListsTheBestUnseenItemsWithEnoughRatings) {
  const FactorModel model = train(als, {.rank = 11, .lambda = 1, .iterations = 2}).model;
  const auto ratings = ratings_by(0);
  for (const std::size_t top : {1, 10, 1000}) {
    const TopLists lists = recommend(model, {.top = top, .min_ratings = 3}).lists;
    ASSERT_EQ(lists.owners.size(), ratings.size());
    for (Index user = 0; user < ratings.size(); user += 5) {
      expect_best(model, lists[user], top, [&](Index item) {
        const bool barred = ratings[user].contains(item) || model.items.counts[item] < 3;
        return barred ? std::nan("") : raw_score(model, user, item);
      });
      const ScoredItem first = lists[user][0];
      EXPECT_NEAR(first.score, std::min(raw_score(model, user, first.item), 5.0), 1e-5);
    }
  }
}

TEST(Recommend, FoldsInAUserAsHalfARoundWould) {
  for (const bool implicit : {false, true}) {
    // A nonnegative implicit round is exact, where one by conjugate gradient is not.
    FactorOptions options = {
        .rank = 9, .lambda = 1, .iterations = 1, .implicit = implicit, .nonnegative = implicit};
    FactorModel model = train(als, options).model;
    options.start = &model;
    const FactorModel::Side fitted = train(als, options).model.users;
    const RatingRows rows = rows_of(ratings_by(0), model);
    const TopLists folded = recommend(model, {}, &rows).lists;
    model.users = fitted;
    const TopLists expected = recommend(model).lists;
    for (Index user = 0; user < fitted.ids.size(); ++user) {
      EXPECT_NEAR(folded[user].back().score, expected[user].back().score, 1e-3);
    }
  }
}

TEST(Recommend, GivesTheMostRatedItemsToAnUnknownUser) {
  const FactorModel model = train(als, {.rank = 4, .iterations = 1, .implicit = true}).model;
  const Recommendations result = recommend(model, {.top = 5, .owners = {"3", "nobody"}});
  EXPECT_EQ(result.unknown_users, 1);
  expect_best(model, result.lists[1], 5, [&](Index item) { return model.items.counts[item]; });
}

TEST(Similar, ListsTheHighestCosines) {
  const FactorModel model = train(als, {.rank = 11, .lambda = 1, .iterations = 2}).model;
  const TopLists lists = similar(model, {.min_ratings = 2});
  const auto dot = [&](Index a, Index b) { return product(model, model.items, a, model.items, b); };
  for (Index owner = 0; owner < lists.owners.size(); owner += 5) {
    expect_best(model, lists[owner], 10, [&](Index item) {
      if (item == owner || model.items.counts[item] < 2) return std::nan("");
      return dot(owner, item) / std::sqrt(dot(owner, owner) * dot(item, item));
    });
  }
  EXPECT_THROW(similar(model, {.owners = {"nothing"}}), InputError);
}

TEST(Testing, MeasuresWhatThePredictionsAndTheListsGive) {
  const auto ratings = ratings_by(0);
  std::vector<std::map<Index, double>> wanted(ratings.size());
  for (Index user = 0; user < wanted.size(); user += 2) {
    for (Index item = user % 7; item < 192; item += 5 + user) {
      if (!ratings[user].contains(item)) wanted[user][item] = 1 + (item % 5);
    }
  }
  const RatingRows test = rows_of(wanted, train(als, {.rank = 0, .iterations = 1}).model);

  const TrainedModel rated = train(sgd, {.iterations = 2, .test = &test}, {3});
  const Array<float> scores = predict(rated.model, test).scores;
  double squares = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const double raw = raw_score(rated.model, test.pairs[i].source, test.pairs[i].target);
    EXPECT_NEAR(scores[i], std::clamp(raw, 0.5, 5.0), 1e-5);
    squares += std::pow(scores[i] - test.ratings[i], 2);
  }
  EXPECT_NEAR(*rated.last_round.test_rmse, std::sqrt(squares / scores.size()), 1e-6);

  const TrainedModel ranked =
      train(als, {.iterations = 2, .implicit = true, .test = &test, .top = 7}, {3});
  const TopLists lists = recommend(ranked.model, {.top = 7, .min_ratings = 0}).lists;
  RankingQuality sums;
  double users = 0;
  for (Index user = 0; user < wanted.size(); ++user) {
    if (wanted[user].empty()) continue;
    double ideal = 0;
    for (std::size_t i = 0; i < 7 && i < wanted[user].size(); ++i) ideal += 1 / std::log2(i + 2);
    for (std::size_t i = 0; i < 7; ++i) {
      if (!wanted[user].contains(lists[user][i].item)) continue;
      sums.precision += 1.0 / 7;
      sums.recall += 1.0 / wanted[user].size();
      sums.ndcg += 1 / std::log2(i + 2) / ideal;
    }
    ++users;
  }
  EXPECT_GT(sums.precision, 0);
  EXPECT_NEAR(ranked.last_round.ranking->precision, sums.precision / users, 1e-9);
  EXPECT_NEAR(ranked.last_round.ranking->recall, sums.recall / users, 1e-9);
  EXPECT_NEAR(ranked.last_round.ranking->ndcg, sums.ndcg / users, 1e-9);
}

}  // namespace
}  // namespace gasket::test
