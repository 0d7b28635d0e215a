#include <gasket/toolkits/triangles.hpp>

#include "toolkits/answers.hpp"

namespace gasket::test {
namespace {

// The sizes lie around the most that one word can count. The cliques are interleaved, so that their
// members compete for the places of recent credits.
TEST(Triangles, EachCornerOfACliqueHasOneForEachPairOfTheOthers) {
  constexpr std::uint64_t cliques = 256;
  for (const std::uint64_t size : {16, 17, 18}) {
    std::vector<Listing> edges;
    for (std::uint64_t a = 0; a < size * cliques; ++a) {
      for (std::uint64_t b = a + cliques; b < size * cliques; b += cliques) edges.push_back({a, b});
    }
    const std::vector<std::uint64_t> expected(size * cliques, (size - 1) * (size - 2) / 2);
    for (const Rig& rig : {Rig{1, 2}, Rig{3, 1, Partitioner::hash}}) {
      rig.with(Model(edges, {.directed = false}), [&](const Graph& graph) {
        EXPECT_EQ(in_id_order(graph, triangles(graph)), expected);
      });
    }
  }
}

}  // namespace
}  // namespace gasket::test
