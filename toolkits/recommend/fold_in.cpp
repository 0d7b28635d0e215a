#include <gasket/toolkits/recommend/fold_in.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/toolkits/recommend/solvers.hpp>

#include <map>

namespace gasket::factorisation {

FoldedUsers::FoldedUsers(const FactorModel& model, const FactorTable& items,
                         const RatingRows& given)
    : rows(given.users.size(), items.rank()), ratings_(given.users.size()) {
  if (given.pairs.empty()) return;
  const FactorObjective& objective = model.objective;
  if (given.ratings.empty() && !objective.implicit) {
    throw InputError("the new users' rows have no ratings: they need user, item and rating");
  }
  const Array<Index> places = places_in(model.items.ids, given.items);
  for (std::size_t i = 0; i < given.pairs.size(); ++i) {
    const auto [user, item] = given.pairs[i];
    const float value =
        given.ratings.empty() ? 1 : checked_rating(given.ratings[i], objective.implicit);
    if (places[item] == no_index) {
      ++unknown_ratings;
    } else if (value > 0 || !objective.implicit) {
      ratings_[user].push_back({places[item], value});
    }
  }
  Gram gram;
  for (std::size_t item = 0; objective.implicit && item < items.size(); ++item) {
    gram.add(items[item], items.width());
  }

  parallel_slices(ratings_.size(), 64, [&](std::size_t begin, std::size_t end) {
    NormalEquations equations;
    std::vector<Observation> observations;
    for (std::size_t user = begin; user < end; ++user) {
      std::map<Index, float> merged;
      for (const auto [item, value] : ratings_[user]) {
        merged[item] = objective.implicit ? merged[item] + value : value;
      }
      ratings_[user].clear();
      observations.clear();
      for (const auto& [item, value] : merged) {
        ratings_[user].push_back({item, value});
        observations.push_back({items[item], value});
      }
      equations.fit(objective, observations, gram, rows[user]);
      if (!all_finite({rows[user], rows.stride()})) {
        throw InputError("the ratings of user '" + given.users.text(user) +
                         "' are too large to fit");
      }
    }
  });
}

}  // namespace gasket::factorisation
