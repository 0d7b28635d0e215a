#include <gasket/base/error.hpp>
#include <gasket/graph/generate.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "support/threads.hpp"

namespace gasket {
namespace {

std::vector<Edge> generated_edges(const GenerateOptions& options) {
  std::vector<Edge> edges;
  for (const EdgeBlock& block : generate(options).blocks) {
    edges.insert(edges.end(), block.edges.begin(), block.edges.end());
  }
  return edges;
}

std::vector<int> generated_degrees(const GenerateOptions& options) {
  std::vector<int> degrees(generate(options).key_count);
  for (const Edge& edge : generated_edges(options)) {
    ++degrees.at(edge.source);
    ++degrees.at(edge.target);
  }
  return degrees;
}

TEST(Generate, DependsOnTheSeedAndNotOnTheThreads) {
  for (const Shape shape : {Shape::kronecker, Shape::uniform, Shape::ratings}) {
    const auto edges = [&](int threads, std::uint64_t seed) {
      return test::on_threads(threads, [&] { return generated_edges({shape, 13, 17, seed}); });
    };
    EXPECT_NEAR(edges(1, 5).size(), 17 << 13, shape == Shape::ratings ? 8000 : 0);
    EXPECT_TRUE(edges(1, 5) == edges(4, 5));
    EXPECT_FALSE(edges(1, 5) == edges(1, 6));
  }
}

TEST(Generate, MakesAnyBlockOnItsOwn) {
  const GenerateOptions options{.scale = 14};
  const EdgeList list = generate(options);
  ASSERT_EQ(list.blocks.size(), generated_block_count(options));
  const EdgeBlock block = generate_block(options, 2);
  EXPECT_EQ(block.position, 2);
  EXPECT_TRUE(block.edges == list.blocks[2].edges);
  EXPECT_FALSE(block.edges == list.blocks[1].edges);
}

TEST(Generate, KroneckerHasGraph500sHubAtAShuffledId) {
  const std::vector<int> degrees = generated_degrees({.scale = 14});
  const auto hub = std::ranges::max_element(degrees);
  const double expected = 2 * (16 << 14) * std::pow(0.57 + 0.19, 14);
  EXPECT_NEAR(*hub, expected, 0.04 * expected);
  EXPECT_NE(hub, degrees.begin());
}

TEST(Generate, KroneckersShuffleLosesNoId) {
  for (int scale = 1; scale <= 5; ++scale) {
    EXPECT_GT(std::ranges::min(generated_degrees({.scale = scale, .edge_factor = 2000})), 0);
  }
}

TEST(Generate, UniformHasNeitherHubsNorGaps) {
  const auto [least, most] = std::ranges::minmax(generated_degrees({Shape::uniform, 14}));
  EXPECT_GT(least, 5);
  EXPECT_LT(most, 70);
}

TEST(Generate, GridJoinsEachVertexToTheRightAndBelow) {
  // 0 1 2 3
  // 4 5 6 7
  const std::vector<Edge> expected{{0, 1}, {0, 4}, {1, 2}, {1, 5}, {2, 3},
                                   {2, 6}, {3, 7}, {4, 5}, {5, 6}, {6, 7}};
  EXPECT_EQ(generated_edges({Shape::grid, 3}), expected);
  EXPECT_EQ(generated_edges({Shape::grid, 16}).size(), 2 * 256 * 255);
}

TEST(Generate, RatingsAreHalfStarsWithSkewedPopularityAndNoRepeats) {
  const GenerateOptions options = {Shape::ratings, 12, 17};
  const EdgeList list = generate(options);
  ASSERT_EQ(list.blocks.size(), 2);
  std::set<std::pair<Index, Index>> pairs;
  std::set<double> stars;
  for (const EdgeBlock& block : list.blocks) {
    for (const Edge edge : block.edges) pairs.emplace(edge.source, edge.target);
    stars.insert(block.weights.begin(), block.weights.end());
  }
  EXPECT_EQ(pairs.size(), count_edges(list.blocks));
  EXPECT_NEAR(pairs.size(), 17 << 12, 4000);
  EXPECT_EQ(stars, (std::set<double>{0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5}));

  const std::vector<int> degrees = generated_degrees(options);
  std::vector<int> of_items(degrees.begin() + (1 << 12), degrees.end());
  std::ranges::sort(of_items);
  EXPECT_GT(of_items.back(), 10 * of_items[of_items.size() / 2]);
  EXPECT_GT(*std::min_element(degrees.begin(), degrees.begin() + (1 << 12)), 0);
}

TEST(Generate, RefusesSizesOutOfRange) {
  EXPECT_THROW(generate({.scale = 0}), InputError);
  EXPECT_THROW(generate({.scale = 32}), InputError);
  EXPECT_THROW(generate({.edge_factor = 0}), InputError);
}

}  // namespace
}  // namespace gasket
