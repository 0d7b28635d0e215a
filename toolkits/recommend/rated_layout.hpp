#pragma once

#include <gasket/base/random.hpp>
#include <gasket/partition/graph.hpp>

#include <span>

namespace gasket::factorisation {

/// Ratings and counts beyond this would overflow the sums of their squares in single precision.
inline constexpr double largest_rating = 1e12;

[[noreturn]] void refuse_rating(double rating);

/// Returns the rating or the count as a float. Throws InputError if a model cannot take it.
inline float checked_rating(double rating, bool implicit) {
  const bool in_range = rating <= largest_rating && rating >= (implicit ? 0 : -largest_rating);
  if (!in_range) refuse_rating(rating);
  return static_cast<float>(rating);
}

/// Which pairs are held out for testing: the same on any number of workers.
struct Holdout {
  double share;
  std::uint64_t seed;

  /// Takes the graph's indices.
  bool holds(Index user, Index item) const {
    return share > 0 && Random(seed, std::uint64_t{user} << 32 | item).real() < share;
  }
};

/// The layout in which each master has all of its edges in some directions, with their ratings in
/// the order of its rows. By edge number, as the shard has them, each would cost a cache miss.
struct RatedLayout {
  /// Collective. Throws InputError if the graph is not one of ratings, or of counts if `implicit`.
  RatedLayout(const Graph& graph, Edges directions, bool implicit);

  const Layout* layout;
  Index user_count;
  Array<float> of_users;  ///< by position in the out-rows
  Array<float> of_items;  ///< and in the in-rows, if they were asked for
};

}  // namespace gasket::factorisation
