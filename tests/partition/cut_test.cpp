#include <gasket/cluster/launch.hpp>
#include <gasket/graph/generate.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/rig.hpp"

namespace gasket::test {
namespace {

/// One replica's account of its tie to another: vertex, then rank and local number of the master
/// and of the mirror, then what the mirror holds.
using Tie = std::array<Index, 6>;

std::multiset<Tie> everyones(Cluster& cluster, const std::multiset<Tie>& mine) {
  std::multiset<Tie> all;
  for (std::multiset<Tie>& part : all_gather(cluster, mine)) all.merge(part);
  return all;
}

void expect_replicas_agree(const Graph& graph) {
  const Layout& layout = graph.layout();
  const auto rank = static_cast<Index>(graph.cluster().rank());
  std::multiset<Tie> from_masters;
  std::multiset<Tie> from_mirrors;
  for (Index master = 0; master < layout.master_count; ++master) {
    EXPECT_TRUE(std::ranges::is_sorted(layout.mirrors_of(master), {}, &Replica::rank));
    for (const Replica& mirror : layout.mirrors_of(master)) {
      from_masters.insert({layout.indices[master], rank, master, mirror.rank, mirror.local,
                           static_cast<Index>(mirror.held)});
    }
  }
  for (Index mirror = layout.master_count; mirror < layout.local_count(); ++mirror) {
    const Replica& master = layout.master_of(mirror);
    EXPECT_NE(master.held, Edges::none);
    for (const Edges direction : both_directions) {
      EXPECT_EQ(overlap(master.held, direction), !layout.shard.rows(direction)[mirror].empty());
    }
    from_mirrors.insert({layout.indices[mirror], master.rank, master.local, rank, mirror,
                         static_cast<Index>(master.held)});
  }
  const std::multiset<Tie> ties = everyones(graph.cluster(), from_masters);
  EXPECT_EQ(ties, everyones(graph.cluster(), from_mirrors));
  EXPECT_DOUBLE_EQ(graph.replication_factor() * graph.vertex_count(),
                   static_cast<double>(graph.vertex_count() + ties.size()));
}

void expect_vertices(const Model& model, const Graph& graph) {
  const Layout& layout = graph.layout();
  // With as many masters as vertices, a vertex with two would leave another's id missing.
  EXPECT_EQ(all_reduce(graph.cluster(), layout.master_count), model.size());
  EXPECT_EQ(in_id_order(graph, [&](Index master) { return layout.ids[master]; }), model.ids);
  for (Index local = 0; local < layout.local_count(); ++local) {
    EXPECT_EQ(layout.ids[local], model.ids[layout.indices[local]]);
  }
  for (const Edges direction : both_directions) {
    std::vector<Index> degrees(model.size());
    for (const Arc& arc : model.arcs(direction)) ++degrees[arc.vertex];
    const auto counted = direction == Edges::in ? graph.degrees().in : graph.degrees().out;
    EXPECT_EQ(in_id_order(graph, [&](Index master) { return counted[master]; }), degrees);
  }
}

void expect_sound_cut(const Rig& rig, const Model& model) {
  rig.with(model, [&](const Graph& graph) {
    EXPECT_EQ(graph.edge_count(), model.edges.size());
    EXPECT_TRUE(edges_of(graph) == model.edges);
    expect_vertices(model, graph);
    expect_replicas_agree(graph);
  });
}

class EveryCut : public testing::TestWithParam<Rig> {};

INSTANTIATE_TEST_SUITE_P(Rigs, EveryCut, testing::ValuesIn(every_cut()),
                         testing::PrintToStringParamName());

TEST_P(EveryCut, PlacesEachEdgeOnceAndGivesEachVertexOneMaster) {
  for (int kind = 0; kind < 8; ++kind) {
    const EdgeTraits traits = {(kind & 1) != 0, (kind & 2) != 0, (kind & 4) != 0};
    expect_sound_cut(GetParam(), random_model(kind, 800, 4000, traits));
  }
}

TEST_P(EveryCut, CopesWithWorkersThatGetNothing) {
  expect_sound_cut(GetParam(), Model({{1, 2}}));
  expect_sound_cut(GetParam(), Model({{7, 7}}));
  expect_sound_cut(GetParam(), Model({}, {}, {3, 4, 5}));
}

TEST(Metis, NeverSeesLoopsRepeatsOrOnePart) {
  const Model awkward({{1, 1}, {1, 2}, {2, 1}, {1, 2}, {3, 4}});
  std::vector<Listing> many_times;
  for (std::uint64_t base = 0; base < 2000; base += 4) {
    for (const Listing& line : awkward.listings) {
      many_times.push_back({base + line.source, base + line.target});
    }
    many_times.push_back({base + 4, base + 5});
  }
  for (const int workers : {1, 2, 16}) {
    expect_sound_cut({workers}, awkward);
    expect_sound_cut({workers}, Model(many_times));
  }
}

TEST(Metis, CutsAStarAtItsHubOnlyAndEvenly) {
  std::vector<Listing> spokes;
  for (std::uint64_t leaf = 1; leaf <= 1000; ++leaf) spokes.push_back({0, leaf});
  for (const int workers : {2, 3, 8}) {
    Rig{workers}.with(Model(spokes), [&](const Graph& graph) {
      EXPECT_DOUBLE_EQ(graph.replication_factor(), (1000.0 + workers) / 1001);
      EXPECT_LE(graph.edge_balance(), 1.03);
    });
  }
}

struct Cut {
  std::vector<std::vector<ModelEdge>> edges;  // by worker
  double replication_factor;
  double edge_balance;
};

Cut cut_of(Shape shape, const Rig& rig, std::uint64_t seed = 1) {
  Cut found;
  launch_in_process({rig.workers, rig.threads}, [&](Cluster& cluster) {
    const EdgeList list = cluster.rank() == 0
                              ? generate({.shape = shape, .scale = 13, .edge_factor = 9})
                              : EdgeList();
    const Graph graph =
        make_graph(cluster, list, false, {.partitioner = rig.partitioner, .seed = seed});
    const auto edges = gather(cluster, edges_of(graph.layout().shard, graph.layout().indices));
    if (cluster.rank() == 0) found = {edges, graph.replication_factor(), graph.edge_balance()};
  });
  return found;
}

TEST(Metis, BeatsHashAndKeepsTheBalance) {
  for (const int workers : {2, 3, 8}) {
    const Cut grid = cut_of(Shape::grid, {workers});
    const Cut hashed_grid = cut_of(Shape::grid, {workers, 1, Partitioner::hash});
    EXPECT_LT(grid.replication_factor, 1.1);
    EXPECT_GT(hashed_grid.replication_factor, 1.7);
    EXPECT_LE(grid.edge_balance, 1.03);

    const Cut skewed = cut_of(Shape::kronecker, {workers});
    const Cut hashed = cut_of(Shape::kronecker, {workers, 1, Partitioner::hash});
    EXPECT_LT(skewed.replication_factor, 0.85 * hashed.replication_factor);
    EXPECT_LE(skewed.edge_balance, 1.03);
    EXPECT_LE(hashed.edge_balance, 1.05);
  }
}

TEST(Cuts, FollowFromTheSeedWhateverTheThreads) {
  for (const Partitioner partitioner : {Partitioner::metis, Partitioner::hash}) {
    const Cut first = cut_of(Shape::kronecker, {3, 1, partitioner});
    EXPECT_TRUE(cut_of(Shape::kronecker, {3, 3, partitioner}).edges == first.edges);
    EXPECT_FALSE(cut_of(Shape::kronecker, {3, 1, partitioner}, 2).edges == first.edges);
  }
}

}  // namespace
}  // namespace gasket::test
