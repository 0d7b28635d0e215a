#include <gasket/toolkits/recommend/ratings.hpp>

#include <algorithm>

namespace gasket {

RatingRows read_ratings(InputOptions input, IdKind users, IdKind items) {
  input.bipartite = true;
  if (users == IdKind::names || items == IdKind::names) input.ids = IdKind::names;
  InputShare share = read_edges(input);
  // One row cannot be a header with nothing below it.
  if (share.tally.edges == 1) share.layout.if_first_row_alone.clear();
  check_input(share.layout, share.tally);

  RatingRows rows;
  if (share.tally.edges == 0) return rows;
  rows.users = std::move(share.list.sides.at(0));
  rows.items = std::move(share.list.sides.at(1));
  const auto first_item = static_cast<Index>(rows.users.size());
  std::ranges::sort(share.list.blocks, {}, &EdgeBlock::position);
  rows.pairs.reserve(share.tally.edges);
  for (const EdgeBlock& block : share.list.blocks) {
    for (const Edge edge : block.edges) {
      rows.pairs.push_back({edge.source, edge.target - first_item});
    }
    rows.ratings.insert(rows.ratings.end(), block.weights.begin(), block.weights.end());
  }
  return rows;
}

}  // namespace gasket
