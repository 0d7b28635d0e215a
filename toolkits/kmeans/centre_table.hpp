#pragma once

#include <gasket/toolkits/samples.hpp>

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace gasket::clustering {

/// So many centres are measured at once.
inline constexpr std::size_t block_width = 16;

/// A row's nearest centre among some.
struct Nearest {
  /// The bits of the squared distance above the centre's number, so that the least key is the
  /// nearest centre, and of those the first.
  std::uint64_t key;
  float runner_up;  ///< the squared distance to the next

  float squared() const { return std::bit_cast<float>(static_cast<std::uint32_t>(key >> 32)); }
  std::uint32_t centre() const { return static_cast<std::uint32_t>(key); }
};

/// Rows of `samples`, counted from `first`.
struct RowList {
  const Samples& samples;
  std::size_t first;
  std::span<const std::uint32_t> offsets;
};

/// Centres in groups of near ones, laid out for measuring. A distance has the same bits whatever
/// the group, and whichever rows are measured along with it.
class CentreTable {
 public:
  CentreTable(std::span<const float> centres, std::size_t feature_count, std::size_t most_groups);

  /// Takes new places for the same centres, which stay in their groups.
  void move_to(std::span<const float> centres);

  std::size_t group_count() const { return group_count_; }
  std::size_t group_size(std::size_t group) const;
  std::uint32_t group_of(std::uint32_t centre) const { return groups_[centre]; }

  /// Fills `found` with each row's nearest centre in a group.
  void find_nearest(const RowList& rows, std::size_t group, Nearest* found) const;

  /// For a table of one group: each row's squared distances, in whole blocks with infinite gaps.
  void measure(const RowList& rows, float* squares) const;

 private:
  template <class Visit>
  void visit_blocks(const RowList& rows, std::size_t group, const Visit& visit) const;

  std::size_t feature_count_;
  std::size_t group_width_;  // whole blocks
  std::size_t group_count_;
  std::vector<std::uint32_t> order_;   // the centres by place; rising within a group
  std::vector<std::uint32_t> groups_;  // by centre
  Array<float> blocks_;                // in each, feature after feature
  Array<double> norms_;                // squared, by place; infinite where the last block has a gap
  Array<float> gaps_;                  // likewise, but 0 for a centre
};

double squared_norm(std::span<const float> values);

}  // namespace gasket::clustering
