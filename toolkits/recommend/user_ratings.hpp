#pragma once

#include <gasket/toolkits/recommend/rated_layout.hpp>

#include <span>

namespace gasket::factorisation {

struct Rating {
  Index item;
  float value;
};

/// The users whose masters are on this worker, each with all of their ratings in the order of the
/// items. A user's *slot* is their place here. Implicit counts of one pair are added up, and those
/// of 0 are left out.
class UserRatings {
 public:
  UserRatings(const RatedLayout& rated, Index item_count, bool implicit, Holdout holdout);

  std::size_t size() const { return indices.size(); }
  std::span<const Rating> training(std::size_t slot) const {
    return {ratings_.data() + ranges_[slot].begin, ratings_.data() + ranges_[slot].middle};
  }
  std::span<const Rating> held_out(std::size_t slot) const {
    return {ratings_.data() + ranges_[slot].middle, ratings_.data() + ranges_[slot].end};
  }

  Array<Index> indices;  ///< of each slot's user
  Array<Index> slot_of;  ///< by a user's index; no_index on other workers

 private:
  struct Range {
    EdgeIndex begin;
    EdgeIndex middle;
    EdgeIndex end;
  };
  Array<Range> ranges_;
  Array<Rating> ratings_;
};

}  // namespace gasket::factorisation
