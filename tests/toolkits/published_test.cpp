// Against outside data: the answers of LDBC Graphalytics, and real graphs.

#include <gasket/graph/rows.hpp>
#include <gasket/toolkits/communities.hpp>
#include <gasket/toolkits/components.hpp>
#include <gasket/toolkits/cores.hpp>
#include <gasket/toolkits/degrees.hpp>
#include <gasket/toolkits/groups.hpp>
#include <gasket/toolkits/pagerank.hpp>
#include <gasket/toolkits/traversal.hpp>
#include <gasket/toolkits/triangles.hpp>

#include <cstdio>
#include <map>
#include <memory>

#include "toolkits/answers.hpp"

namespace gasket::test {
namespace {

struct Benchmark {
  std::string algorithm;
  std::string input;
  std::string answer;
  bool directed;
  std::uint64_t parameter = 0;  ///< the source, or the number of rounds
};

std::vector<Benchmark> small_benchmarks() {
  std::vector<Benchmark> all;
  for (const bool directed : {true, false}) {
    const std::string kind = directed ? "/dir" : "/undir";
    const std::string example =
        directed ? "example/example-directed" : "example/example-undirected";
    for (const auto& [algorithm, name] : std::map<std::string, std::string>{{"pr", "-PR"},
                                                                            {"bfs", "-BFS"},
                                                                            {"sssp", "-SSSP"},
                                                                            {"wcc", "-WCC"},
                                                                            {"cdlp", "-CDLP"},
                                                                            {"lcc", "-LCC"}}) {
      const bool rounds = algorithm == "pr" || algorithm == "cdlp";
      const unsigned own_rounds = algorithm == "cdlp" ? 5 : directed ? 14 : 26;
      all.push_back(
          {algorithm, example + ".e", example + name, directed, rounds || !directed ? 2U : 1U});
      all.push_back({algorithm, algorithm + kind + (algorithm == "sssp" ? "-input.e" : "-input"),
                     algorithm + kind + "-output", directed, rounds ? own_rounds : 1U});
    }
  }
  return all;
}

/// Each label becomes the first position at which it occurs, since only the grouping is defined.
Reals as_partition(Reals labels) {
  std::map<double, double> first;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    labels[i] = first.try_emplace(labels[i], i).first->second;
  }
  return labels;
}

Reals computed(const Benchmark& benchmark, const Graph& graph, const RunOptions& options) {
  const std::string source = std::to_string(benchmark.parameter);
  if (benchmark.algorithm == "bfs") return hops_in_id_order(graph, bfs(graph, source, options));
  if (benchmark.algorithm == "sssp") return in_id_order(graph, sssp(graph, source, options));
  if (benchmark.algorithm == "pr") {
    return in_id_order(graph, pagerank(graph, {.iterations = benchmark.parameter}, options));
  }
  if (benchmark.algorithm == "lcc") return in_id_order(graph, lcc(graph, options));
  if (benchmark.algorithm == "cdlp") {
    const std::vector<std::string> ids = spellings(graph);
    const VertexData<Label> labels = cdlp(graph, benchmark.parameter, options);
    return in_id_order(graph, [&](Index i) { return std::stod(ids[labels.local[i].index]); });
  }
  const std::vector<Index> labels = labels_in_id_order(graph, wcc(graph, options));
  return {labels.begin(), labels.end()};
}

Reals published(const std::string& path) {
  std::map<std::uint64_t, double> by_id;
  const auto add = [&](std::span<const std::string_view> fields) {
    const double value = std::stod(std::string(fields[1]));
    by_id[*parse_id(fields[0])] = value < 0x1p63 ? value : unreachable;
  };
  read_rows(path, add, {.header = false});
  Reals values;
  values.reserve(by_id.size());
  for (const auto& [id, value] : by_id) values.push_back(value);
  return values;
}

void expect_published(const Benchmark& benchmark, const Rig& rig) {
  if ((benchmark.algorithm == "pr" || benchmark.algorithm == "cdlp") && !rig.synchronous()) return;
  const std::filesystem::path folder = shared_data() / "graphalytics";
  Reals expected = published(folder / benchmark.answer);
  if (benchmark.algorithm == "wcc") expected = as_partition(expected);
  const InputOptions input = {.paths = {folder / benchmark.input},
                              .format = benchmark.input.ends_with("-input") ? "adjacency" : "",
                              .directed = benchmark.directed};
  const double tolerance =
      benchmark.algorithm == "pr" || benchmark.algorithm == "lcc" ? 1e-4 : 1e-9;
  rig.with(input, [&](const Graph& graph) {
    const Reals values = computed(benchmark, graph, rig.options());
    EXPECT_TRUE(std::ranges::equal(values, expected,
                                   [&](double value, double wanted) {
                                     return value == wanted ||
                                            std::abs(value / wanted - 1) < tolerance;
                                   }))
        << benchmark.answer << " on " << testing::PrintToString(rig);
  });
}

TEST_P(EveryRig, GivesGraphalyticsAnswers) {
  if (!std::filesystem::exists(shared_data())) GTEST_SKIP() << "no data in " << shared_data();
  for (const Benchmark& benchmark : small_benchmarks()) expect_published(benchmark, rig());
}

TEST(Gnutella, GivesThePublishedAnswers) {
  if (!std::filesystem::exists(shared_data())) GTEST_SKIP() << "no data in " << shared_data();
  if (GASKET_SANITIZED) GTEST_SKIP() << "too slow under sanitizers";
  const std::string stem = "p2p-31/p2p-31";
  const std::string edges = stem + ".e.gz";
  for (const Benchmark& benchmark : {Benchmark{"pr", edges, stem + "-PR.gz", false, 10},
                                     {"bfs", edges, stem + "-BFS.gz", false, 6},
                                     {"bfs", edges, stem + "-BFS-directed.gz", true, 6},
                                     {"sssp", edges, stem + "-SSSP.gz", false, 6},
                                     {"sssp", edges, stem + "-SSSP-directed.gz", true, 6},
                                     {"cdlp", edges, stem + "-CDLP.gz", false, 10},
                                     {"lcc", edges, stem + "-LCC.gz", false},
                                     {"wcc", edges, stem + "-WCC.gz", false}}) {
    for (const Rig& rig : {Rig{1, 2, {}, Engine::async, Scheduler::priority}, Rig{1, 2}, Rig{3},
                           Rig{8}, Rig{2, 1, Partitioner::hash, Engine::ssp}}) {
      expect_published(benchmark, rig);
    }
  }
}

/// Every line that starts with two numbers, read without any of gasket's readers.
Model read_plainly(const std::string& path, bool directed) {
  const std::unique_ptr<FILE, int (*)(FILE*)> text(popen(("gzip -dc '" + path + "'").c_str(), "r"),
                                                   pclose);
  std::vector<Listing> listings;
  for (std::array<char, 1024> line; fgets(line.data(), line.size(), text.get()) != nullptr;) {
    unsigned source = 0;
    unsigned target = 0;
    if (std::sscanf(line.data(), "%u%*[ \t,]%u", &source, &target) == 2) {
      listings.push_back({source, target});
    }
  }
  return Model(std::move(listings), {.directed = directed});
}

/// As published with the data.
struct Statistics {
  Index components;
  Index largest_weak;
  Index largest_strong;
  std::uint64_t triangles;
  Index highest_core;
  double clustering;  ///< of the undirected graph
};

struct RealGraph {
  const char* file;
  bool directed;
  Statistics statistics;
  bool small = false;
};

void PrintTo(const RealGraph& graph, std::ostream* out) { *out << graph.file; }

class RealGraphs : public testing::TestWithParam<RealGraph> {};

INSTANTIATE_TEST_SUITE_P(
    Shared, RealGraphs,
    testing::Values(
        RealGraph{"wiki-Vote.txt.gz", true, {24, 7066, 1300, 608389, 53, 0.1409}, true},
        RealGraph{"facebook_combined.txt.gz", false, {1, 4039, 4039, 1612010, 115, 0.6055}, true},
        RealGraph{"cit-HepTh.net.gz", true, {143, 27400, 7464, 1478735, 37, 0.3120}, true},
        RealGraph{"email-Enron.txt.gz", false, {1065, 33696, 33696, 727044, 43, 0.4970}},
        RealGraph{"musae-github-edges.csv.gz", false, {1, 37700, 37700, 523810, 34, 0.1675}},
        RealGraph{"soc-Slashdot0902.txt.gz", true, {1, 82168, 71307, 602592, 55, 0.0603}},
        RealGraph{"web-NotreDame.txt.gz", true, {1, 325729, 53968, 8910005, 155, 0.2346}},
        RealGraph{"road-FLA.txt.gz", false, {1, 1070376, 1070376, 22327, 3, 0.0206}}));

void expect_statistics(const Graph& graph, const Statistics& expected) {
  const Groups weak = count_groups(graph, wcc(graph));
  EXPECT_EQ(weak.count, expected.components);
  EXPECT_EQ(weak.largest[0].size, expected.largest_weak);
  EXPECT_EQ(count_groups(graph, scc(graph)).largest[0].size, expected.largest_strong);
  const VertexData<Index> cores = kcore(graph);
  EXPECT_EQ(reduce_vertices<Max<Index>>(graph, [&](const Vertex& vertex) { return cores[vertex]; }),
            expected.highest_core);
  const VertexData<std::uint64_t> through = triangles(graph);
  EXPECT_EQ(reduce_vertices<Plus<std::uint64_t>>(
                graph, [&](const Vertex& vertex) { return through[vertex]; }),
            3 * expected.triangles);
  const VertexData<Index> degrees = distinct_degrees(graph);
  const double clustering = reduce_vertices<Plus<double>>(graph, [&](const Vertex& vertex) {
    const double k = degrees[vertex];
    return k < 2 ? 0 : 2 * static_cast<double>(through[vertex]) / (k * (k - 1));
  });
  EXPECT_NEAR(clustering / graph.vertex_count(), expected.clustering, 5e-5);
}

TEST_P(RealGraphs, HaveThePublishedStatisticsAndTheRanksOfASerialPageRank) {
  if (!std::filesystem::exists(shared_data())) GTEST_SKIP() << "no data in " << shared_data();
  if (GASKET_SANITIZED) GTEST_SKIP() << "too slow under sanitizers";
  const RealGraph& real = GetParam();
  const std::string path = shared_data() / "graphs" / real.file;
  const Reals expected = serial_pagerank(read_plainly(path, real.directed));
  for (const Rig& rig : {Rig{1, 2}, Rig{2}, Rig{3, 1, Partitioner::hash}, Rig{8}}) {
    rig.with({.paths = {path}, .directed = real.directed}, [&](const Graph& graph) {
      expect_statistics(graph, real.statistics);
      for (const Engine engine : {Engine::sync, Engine::async, Engine::ssp}) {
        if (engine != Engine::sync && !real.small) continue;
        const Reals ranks = in_id_order(graph, pagerank(graph, {}, {.engine = engine}));
        EXPECT_LT(summed_difference(ranks, expected), 1e-5)
            << rig.workers << " workers, engine " << static_cast<int>(engine);
      }
    });
  }
}

}  // namespace
}  // namespace gasket::test
