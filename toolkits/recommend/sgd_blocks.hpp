#pragma once

#include <gasket/toolkits/recommend/sgd_steps.hpp>
#include <gasket/toolkits/recommend/training.hpp>

#include <span>
#include <vector>

namespace gasket::factorisation {

/// Unlike std::shuffle, the same with every standard library. For fewer than 2^32 elements.
template <class T>
void shuffle(std::span<T> elements, Random& random) {
  for (std::size_t left = elements.size(); left > 1; --left) {
    std::swap(elements[left - 1], elements[(random() >> 32) * left >> 32]);
  }
}

/// Vertices in groups with similar numbers of ratings. A vertex's *place* is its row in a table
/// that keeps each group together.
struct Grouping {
  Grouping(std::span<const Index> count_of, std::size_t groups);

  std::span<const Index> group(std::size_t number) const {
    return {order.data() + begin[number], order.data() + begin[number + 1]};
  }

  Array<Index> order;   ///< the vertex at each place
  Array<Index> counts;  ///< and its ratings
  Array<Index> begin;   ///< the first place of each group, then the end
};

/// This worker's ratings, between places and shuffled, in a block for each group of its users and
/// each group of all items. Blocks in different rows and columns share no vertex.
class SgdBlocks {
 public:
  /// Collective.
  SgdBlocks(Cluster& cluster, const Training& training, std::uint64_t seed);

  /// How many groups of users each worker has. There are as many groups of items for each worker.
  std::size_t side() const { return side_; }
  const Grouping& users() const { return users_; }
  const Grouping& items() const { return items_; }

  std::span<const Sample> block(std::size_t user_group, std::size_t item_group) const {
    const Row& row = rows_[user_group];
    return {row.samples + row.begin[item_group], row.samples + row.begin[item_group + 1]};
  }

 private:
  struct Row {
    Sample* samples;
    std::vector<std::size_t> begin;
  };

  std::size_t side_;
  Grouping users_;
  Grouping items_;
  Array<Sample> samples_;
  std::vector<Row> rows_;
};

}  // namespace gasket::factorisation
