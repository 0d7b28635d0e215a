#include <gasket/graph/shard.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "support/model.hpp"
#include "support/threads.hpp"

namespace gasket::test {
namespace {

/// A shard of a model, whose vertices it numbers in a random order.
class ShardCheck {
 public:
  explicit ShardCheck(const Model& model)
      : model_(model), indices_(shuffled(model.size(), 1)), shard_(shard_of(model, indices_)) {}

  void expect_all_views() const {
    EXPECT_EQ(shard_.vertex_count(), model_.size());
    EXPECT_EQ(shard_.edge_count(), model_.edges.size());
    EXPECT_EQ(shard_.weights(Merge::sum).empty(), !model_.traits.weighted || model_.edges.empty());
    expect_strips();
    for (const Edges direction : both_directions) {
      // Asked for before their numbers, as when one program follows another.
      const Rows& rows = shard_.rows(direction);
      const std::vector<ModelEdge> expected = stored_edges(direction);
      EXPECT_TRUE(in_tiles(direction) == expected);
      EXPECT_TRUE(in_rows(rows, direction) == expected);
      Array<Index> counts(model_.size(), 0);
      for (Index vertex = 0; vertex < model_.size(); ++vertex) counts[vertex] = rows[vertex].size();
      EXPECT_TRUE(shard_.count_edges(direction) == counts);
    }
    expect_listing();
  }

 private:
  std::vector<ModelEdge> stored_edges(Edges direction) const {
    std::vector<ModelEdge> edges = model_.edges;
    if (direction == Edges::out && !model_.traits.directed) {
      std::erase_if(edges, [](const ModelEdge& edge) { return edge.source == edge.target; });
    }
    return edges;
  }

  ModelEdge edge_at(Edges direction, Index owner, Index neighbour, std::size_t number) const {
    if (direction == Edges::out) std::swap(owner, neighbour);
    if (!model_.traits.weighted) return {indices_[neighbour], indices_[owner]};
    return {indices_[neighbour], indices_[owner], shard_.weights(Merge::sum)[number],
            shard_.weights(Merge::least)[number], shard_.weights(Merge::last)[number]};
  }

  void expect_strips() const {
    const Strips& strips = shard_.strips();
    for (Index strip = 0; strip < strips.size(); ++strip) {
      EXPECT_EQ(strips.begin(strip) / tile_span, (strips.end(strip) - 1) / tile_span);
      EXPECT_EQ(strips.holding(strips.begin(strip)), strip);
      EXPECT_EQ(strips.holding(strips.end(strip) - 1), strip);
    }
    EXPECT_EQ(strips.holding(model_.size()), strips.size());
  }

  std::vector<ModelEdge> in_tiles(Edges direction) const {
    const std::span<const EdgeIndex> numbers = shard_.tile_numbers(direction);
    const Tiles& tiles = shard_.tiles(direction);
    std::vector<ModelEdge> edges;
    for (Index strip = 0; strip < shard_.strips().size(); ++strip) {
      for (const Tile tile : tiles.of_strip[strip]) {
        EXPECT_LT(tile.begin, tile.end);
        EXPECT_TRUE(std::is_sorted(&tiles.edges[tile.begin], tiles.edges.data() + tile.end));
      }
      tiles.for_each_edge(strip, [&](Index offset, Index neighbour, std::size_t position) {
        edges.push_back(edge_at(direction, shard_.strips().begin(strip) + offset, neighbour,
                                numbers.empty() ? position : numbers[position]));
      });
    }
    std::sort(edges.begin(), edges.end());
    return edges;
  }

  std::vector<ModelEdge> in_rows(const Rows& rows, Edges direction) const {
    const std::span<const EdgeIndex> numbers = shard_.row_numbers(direction);
    std::vector<ModelEdge> edges;
    for (Index owner = 0; owner < model_.size(); ++owner) {
      EXPECT_TRUE(std::ranges::is_sorted(rows[owner]));
      for (EdgeIndex i = rows.begin[owner]; i < rows.begin[owner + 1]; ++i) {
        edges.push_back(edge_at(direction, owner, rows.neighbours[i], numbers[i]));
      }
    }
    std::sort(edges.begin(), edges.end());
    return edges;
  }

  /// What the shard lists must merge into the same edges again.
  void expect_listing() const {
    std::vector<Listing> listings;
    for (Index strip = 0; strip < shard_.strips().size(); ++strip) {
      const EdgeBlock block = list_edges(shard_.stored(), strip, indices_);
      for (std::size_t i = 0; i < block.edges.size(); ++i) {
        listings.push_back({model_.ids[block.edges[i].source], model_.ids[block.edges[i].target],
                            model_.traits.weighted ? block.weights[i] : 1});
      }
    }
    EXPECT_TRUE(Model(listings, model_.traits, model_.ids).edges == model_.edges);
  }

  const Model& model_;
  std::vector<Index> indices_;
  Shard shard_;
};

/// The parameter's bits are the three traits.
class EveryKindOfShard : public testing::TestWithParam<int> {
 protected:
  static EdgeTraits traits() {
    return {(GetParam() & 1) != 0, (GetParam() & 2) != 0, (GetParam() & 4) != 0};
  }
};

INSTANTIATE_TEST_SUITE_P(Traits, EveryKindOfShard, testing::Range(0, 8));

TEST_P(EveryKindOfShard, HasTheModelsEdgesInEveryView) {
  for (const Index vertices : {1, 2, 63, 64, 65, 1000}) {
    for (const std::size_t listings : {0, 1, 50, 3000}) {
      SCOPED_TRACE(testing::Message() << vertices << " vertices, " << listings << " listings");
      ShardCheck(random_model(vertices + listings, vertices, listings, traits()))
          .expect_all_views();
    }
  }
}

TEST_P(EveryKindOfShard, HasThemAcrossSeveralTilesAndThreads) {
  const Model model = random_model(1, (2 * tile_span) + 77, 100'000, traits());
  on_threads(3, [&] { ShardCheck(model).expect_all_views(); });
}

std::vector<ModelEdge> merged(std::vector<Listing> listings, bool directed) {
  const std::vector<Index> indices = {0, 1};
  return edges_of(shard_of(Model(std::move(listings), {directed, true}), indices), indices);
}

TEST(Shard, CountsAnUndirectedEdgeListedBothWaysOnce) {
  using Edges = std::vector<ModelEdge>;
  EXPECT_EQ(merged({{0, 1, 3}, {1, 0, 3}}, false), (Edges{{0, 1, 3, 3, 3}}));
  EXPECT_EQ(merged({{0, 1, 3}, {0, 1, 3}}, false), (Edges{{0, 1, 6, 3, 3}}));
  EXPECT_EQ(merged({{0, 1, 2}, {1, 0, 3}}, false), (Edges{{0, 1, 5, 2, 3}}));
  EXPECT_EQ(merged({{0, 1, 3}, {0, 1, 2}, {1, 0, 3}}, false), (Edges{{0, 1, 5, 2, 3}}));
  EXPECT_EQ(merged({{0, 1, 3}, {1, 0, 3}}, true), (Edges{{0, 1, 3, 3, 3}, {1, 0, 3, 3, 3}}));
}

}  // namespace
}  // namespace gasket::test
