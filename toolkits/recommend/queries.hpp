#pragma once

#include <gasket/toolkits/recommend/model.hpp>
#include <gasket/toolkits/recommend/ratings.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

// What a model is for. These use all of one worker's threads, and no cluster.

namespace gasket {

struct Predictions {
  Array<float> scores;  ///< one for each pair
  /// Pairs whose user or item the model was not trained on. They get the mean and the known bias.
  std::uint64_t cold_pairs = 0;
};

Predictions predict(const FactorModel& model, const RatingRows& rows);

struct ScoredItem {
  Index item;  ///< in the model's `items`
  float score;
};

/// A list of items for each owner, best first.
struct TopLists {
  std::span<const ScoredItem> operator[](std::size_t owner) const {
    return {entries.data() + (owner * room), lengths[owner]};
  }
  std::span<ScoredItem> edit(std::size_t owner) {
    return {entries.data() + (owner * room), lengths[owner]};
  }

  Ids owners;
  std::size_t room = 0;  ///< for each list in `entries`
  Array<ScoredItem> entries;
  Array<Index> lengths;
  std::uint64_t min_ratings = 0;  ///< that an item needed to be listed
};

struct ListOptions {
  std::uint64_t top = 10;
  /// Items with fewer training ratings are never listed. By default 10, or less in a small model:
  /// the most that leaves the items with half of all ratings. For implicit `recommend`, 1.
  std::optional<std::uint64_t> min_ratings;
  std::vector<std::string> owners;  ///< the ids that get a list; by default, all
};

struct Recommendations {
  TopLists lists;
  std::uint64_t unknown_users = 0;    ///< who got the most rated items
  std::uint64_t unknown_ratings = 0;  ///< among `new_ratings`, of items that the model lacks
};

/// The best items that each user has not seen. The users of `new_ratings`, who are then the default
/// owners, are fitted to those ratings alone, with the items held still.
Recommendations recommend(const FactorModel& model, const ListOptions& options = {},
                          const RatingRows* new_ratings = nullptr);

/// The items nearest to each item, by the cosine of their factors. Throws InputError if an owner is
/// not in the model.
TopLists similar(const FactorModel& model, const ListOptions& options = {});

}  // namespace gasket
