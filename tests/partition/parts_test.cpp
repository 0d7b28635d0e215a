#include <gasket/cluster/launch.hpp>
#include <gasket/graph/generate.hpp>
#include <gasket/partition/parts.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/files.hpp"
#include "support/rig.hpp"

namespace gasket::test {
namespace {

constexpr std::uint64_t never_alone = 0;

/// A cut as counted here, from its edges alone.
struct Tally {
  std::vector<std::vector<std::pair<Index, Index>>> edges;  // by part, sorted
  std::map<Index, std::set<int>> parts_of;
  std::vector<PartSize> measured;

  double replication() const {
    double replicas = 0;
    for (const auto& [vertex, parts] : parts_of) replicas += static_cast<double>(parts.size());
    return replicas / static_cast<double>(parts_of.size());
  }
  double balance() const {
    std::size_t most = 0;
    std::size_t all = 0;
    for (const auto& part : edges) {
      most = std::max(most, part.size());
      all += part.size();
    }
    return static_cast<double>(most * edges.size()) / static_cast<double>(all);
  }
};

/// Fills in `tally` on rank 0.
void cut_and_count(const Graph& graph, const CutOptions& options, Tally& tally) {
  const HeldParts held = cut(graph, options);
  std::vector<PartSize> measured = measure(graph, held, options.parts);
  const std::vector<HeldParts> all = gather(graph.cluster(), held);
  if (all.empty()) return;
  tally.measured = std::move(measured);
  tally.edges.resize(options.parts);
  for (int part = 0; part < options.parts; ++part) {
    for (const EdgeBlock& block : all[part % all.size()].at(part / all.size())) {
      for (const auto [source, target] : block.edges) {
        tally.edges[part].emplace_back(source, target);
        tally.parts_of[source].insert(part);
        tally.parts_of[target].insert(part);
      }
    }
    std::sort(tally.edges[part].begin(), tally.edges[part].end());
  }
}

Tally tally_of(const Model& model, Rig rig, const CutOptions& options) {
  Tally tally;
  rig.partitioner = Partitioner::hash;
  rig.with(model, [&](const Graph& graph) { cut_and_count(graph, options, tally); });
  return tally;
}

Model generated(Shape shape, int scale) {
  std::vector<Listing> listings;
  for (const EdgeBlock& block :
       generate({.shape = shape, .scale = scale, .edge_factor = 9}).blocks) {
    for (const Edge edge : block.edges) listings.push_back({edge.source, edge.target});
  }
  return Model(listings, {.directed = false});
}

void expect_sound(const Model& model, const Tally& tally) {
  std::map<std::pair<Index, Index>, std::size_t> part_of_pair;
  std::multiset<std::pair<Index, Index>> placed;
  for (std::size_t part = 0; part < tally.edges.size(); ++part) {
    for (const auto& [source, target] : tally.edges[part]) {
      const std::pair<Index, Index> pair = std::minmax(source, target);
      ASSERT_EQ(part_of_pair.emplace(pair, part).first->second, part);
      placed.insert(model.traits.directed ? std::pair(source, target) : pair);
    }
  }
  std::multiset<std::pair<Index, Index>> expected;
  for (const ModelEdge& edge : model.edges) expected.emplace(edge.source, edge.target);
  EXPECT_TRUE(placed == expected);

  PartSize sum;
  for (const PartSize& size : tally.measured) {
    sum = {sum.edges + size.edges, sum.masters + size.masters, sum.mirrors + size.mirrors,
           sum.mirrors_elsewhere + size.mirrors_elsewhere};
  }
  EXPECT_EQ(sum.edges, model.edges.size());
  EXPECT_EQ(sum.masters, model.size());
  EXPECT_EQ(sum.mirrors, sum.mirrors_elsewhere);
  EXPECT_NEAR(static_cast<double>(sum.mirrors),
              (tally.replication() - 1) * static_cast<double>(tally.parts_of.size()), 0.01);
}

TEST(Parts, EveryCutPlacesEachEdgeOnceInAnyNumberOfParts) {
  int kind = 0;
  for (const Partitioner partitioner : {Partitioner::metis, Partitioner::hdrf, Partitioner::grid}) {
    for (const int parts : {1, 2, 7, 40}) {
      const Model model = random_model(kind, 900, 5000, {(kind & 1) != 0, false, kind % 3 == 0});
      const Tally tally = tally_of(model, {1 + (kind % 3)}, {parts, partitioner, 1, never_alone});
      expect_sound(model, tally);
      EXPECT_TRUE(partitioner == Partitioner::grid || tally.balance() <= 1.03) << parts << " parts";
      ++kind;
    }
  }
  for (const Model& model : {Model({{1, 2}}), Model({{7, 7}}), random_model(1, 900, 5000)}) {
    expect_sound(model, tally_of(model, {2}, {most_parts}));
  }
  expect_sound(Model({{1, 2}}),
               tally_of(Model({{1, 2}}), {3}, {4, Partitioner::metis, 1, never_alone}));
}

TEST(Parts, WorkersTogetherCutAsWellAsOneAndAlikeOnAnyThreads) {
  for (const Shape shape : {Shape::kronecker, Shape::grid}) {
    const Model model = generated(shape, 12);
    const CutOptions together = {8, Partitioner::metis, 1, never_alone};
    const Tally tally = tally_of(model, {3}, together);
    expect_sound(model, tally);
    EXPECT_LE(tally.balance(), 1.03);
    EXPECT_LT(tally.replication(), 1.03 * tally_of(model, {}, {8}).replication());
    EXPECT_LT(tally.replication() - 1,
              0.75 * (tally_of(model, {}, {8, Partitioner::hdrf}).replication() - 1));
    EXPECT_TRUE(tally_of(model, {3, 3}, together).edges == tally.edges);
  }
}

TEST(Parts, AStarIsCutAtItsHub) {
  std::vector<Listing> spokes;
  for (std::uint64_t leaf = 1; leaf <= 1000; ++leaf) spokes.push_back({0, leaf});
  for (const int workers : {1, 3}) {
    const Tally tally = tally_of(Model(spokes), {workers}, {4, Partitioner::metis, 1, never_alone});
    EXPECT_DOUBLE_EQ(tally.replication(), 1004.0 / 1001);
    for (const auto& part : tally.edges) EXPECT_NEAR(static_cast<double>(part.size()), 250, 12);
  }
}

TEST(Parts, GridBoundsEveryVertex) {
  const Model model = generated(Shape::kronecker, 10);
  for (const auto& [parts, most] : {std::pair(16, 7), {11, 6}}) {
    for (const auto& [vertex, in] : tally_of(model, {2}, {parts, Partitioner::grid}).parts_of) {
      ASSERT_LE(in.size(), most);
    }
  }
}

TEST(Parts, BipartiteKeepsTheLargerSideWhole) {
  std::string text = "user,item\n";
  for (int i = 0; i < 6000; ++i)
    text += std::to_string(i % 1500) + ',' + std::to_string(i * i % 211) + '\n';
  const TempFolder folder;
  for (const bool reverse : {false, true}) {
    Tally tally;
    Rig{2, 1, Partitioner::bipartite}.with(
        {.paths = {folder.write("r.csv", text)}, .reverse = reverse}, [&](const Graph& graph) {
          cut_and_count(graph, {6, Partitioner::bipartite, 1, never_alone}, tally);
        });
    const auto first_user = static_cast<Index>(reverse ? tally.parts_of.size() - 1500 : 0);
    for (Index user = first_user; user < first_user + 1500; ++user)
      ASSERT_EQ(tally.parts_of[user].size(), 1);
    EXPECT_LE(tally.balance(), 1.03);
  }
}

TEST(Parts, MastersAreBalancedWhereTheCutAllows) {
  const Model model = random_model(2, 3000, 9000);
  for (const PartSize& size : tally_of(model, {3}, {8, Partitioner::hash}).measured) {
    EXPECT_NEAR(static_cast<double>(size.masters), model.size() / 8.0, 6);
  }
}

TEST(Parts, AGraphWithoutStructureStillShrinksToFitMetis) {
  launch_in_process({2, 1}, [&](Cluster& cluster) {
    std::vector<EdgeBlock> blocks(1);
    for (Index i = cluster.rank(); i < 70'000; i += 2) blocks[0].edges.push_back({i, i + 70'000});
    const HeldParts held =
        cut(cluster, blocks, {140'000, 140'000}, {2, Partitioner::metis, 1, never_alone});
    EXPECT_NEAR(static_cast<double>(count_edges(held[0])), 35'000, 1050);
  });
}

// The bounds are the best of three runs of NE (Zhang et al., 2017), at 8 and 32 parts.
TEST(Parts, RealGraphsGetFewerReplicasThanByNeighbourExpansion) {
  if (!std::filesystem::exists(shared_data())) GTEST_SKIP() << "needs " << shared_data();
  for (const auto& [file, bounds] : std::map<std::string, std::array<double, 2>>{
           {"wiki-Vote.txt.gz", {1.578, 2.422}}, {"facebook_combined.txt.gz", {1.233, 1.718}}}) {
    Rig().with({.paths = {shared_data() / "graphs" / file}, .directed = false},
               [&bounds = bounds](const Graph& graph) {
                 for (const int i : {0, 1}) {
                   Tally tally;
                   cut_and_count(graph, {i == 0 ? 8 : 32}, tally);
                   EXPECT_LE(tally.replication(), bounds[i]);
                   EXPECT_LE(tally.balance(), 1.03);
                 }
               });
  }
}

}  // namespace
}  // namespace gasket::test
