#pragma once

#include <gasket/graph/read.hpp>

namespace gasket {

/// Rows of user, item and perhaps a rating, in the order of their input and with its repeats: a
/// test set, pairs to predict, or the ratings of new users.
struct RatingRows {
  Ids users;
  Ids items;
  Array<Edge> pairs;      ///< places in `users` and in `items`
  Array<double> ratings;  ///< one for each pair, or none

  void serialize(auto& archive) { archive(users, items, pairs, ratings); }
};

/// Reads by the rules of any input. `users` and `items` are the kinds of ids in the training data:
/// where those are names, so are these, even if they look like numbers.
RatingRows read_ratings(InputOptions input, IdKind users, IdKind items);

}  // namespace gasket
