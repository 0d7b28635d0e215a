#pragma once

#include <gasket/toolkits/recommend/factor_table.hpp>
#include <gasket/toolkits/recommend/ratings.hpp>
#include <gasket/toolkits/recommend/user_ratings.hpp>

#include <span>
#include <vector>

namespace gasket::factorisation {

/// The users of some new ratings, each fitted to a model's items as half a round of ALS would.
class FoldedUsers {
 public:
  FoldedUsers(const FactorModel& model, const FactorTable& items, const RatingRows& given);

  /// Of the model's items, in their order and without repeats. no_index has none.
  std::span<const Rating> ratings_of(Index user) const {
    return user == no_index ? std::span<const Rating>() : ratings_[user];
  }

  FactorTable rows;
  std::uint64_t unknown_ratings = 0;

 private:
  std::vector<std::vector<Rating>> ratings_;
};

}  // namespace gasket::factorisation
