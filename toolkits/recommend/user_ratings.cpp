#include <gasket/toolkits/recommend/user_ratings.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/radix_sort.hpp>

#include <bit>

namespace gasket::factorisation {
namespace {

/// Of counts that are sorted by item. Returns those that are left, and are not 0.
std::span<Rating> add_up_repeats(std::span<Rating> counts) {
  std::size_t kept = 0;
  for (const Rating count : counts) {
    if (count.value == 0) continue;
    if (kept > 0 && counts[kept - 1].item == count.item) {
      counts[kept - 1].value += count.value;
    } else {
      counts[kept++] = count;
    }
  }
  return counts.first(kept);
}

}  // namespace

UserRatings::UserRatings(const RatedLayout& rated, Index item_count, bool implicit,
                         Holdout holdout) {
  const Layout& layout = *rated.layout;
  const Rows& rows = layout.shard.rows(Edges::out);
  const Index user_count = rated.user_count;
  slot_of.assign(user_count, no_index);
  Array<Index> locals;
  for (Index master = 0; master < layout.master_count; ++master) {
    if (layout.indices[master] >= user_count) continue;
    slot_of[layout.indices[master]] = static_cast<Index>(size());
    indices.push_back(layout.indices[master]);
    locals.push_back(master);
  }

  ranges_.resize(size());
  ratings_.resize(rows.begin[layout.master_count]);
  const auto item_bits = static_cast<int>(std::bit_width(item_count));
  parallel_slices(size(), 256, [&](std::size_t first_slot, std::size_t end_slot) {
    Array<Rating> unsorted;
    Array<Rating> spare;
    for (std::size_t slot = first_slot; slot < end_slot; ++slot) {
      const EdgeIndex begin = rows.begin[locals[slot]];
      std::span<Rating> row = first_of(unsorted, rows[locals[slot]].size());
      for (std::size_t i = 0; i < row.size(); ++i) {
        row[i] = {layout.indices[rows.neighbours[begin + i]] - user_count,
                  rated.of_users[begin + i]};
      }
      row = radix_sort(row, first_of(spare, row.size()), item_bits,
                       [](Rating rating) { return rating.item; });
      if (implicit) row = add_up_repeats(row);

      Range range = {begin, begin, static_cast<EdgeIndex>(begin + row.size())};
      std::size_t held = 0;
      for (const Rating rating : row) {
        const bool is_held = holdout.holds(indices[slot], user_count + rating.item);
        (is_held ? row[held++] : ratings_[range.middle++]) = rating;
      }
      std::copy_n(row.begin(), held, ratings_.begin() + range.middle);
      ranges_[slot] = range;
    }
  });
}

}  // namespace gasket::factorisation
