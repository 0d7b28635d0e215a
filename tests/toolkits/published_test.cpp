// Against outside data: the answers of LDBC Graphalytics, and real graphs.

#include <gasket/graph/rows.hpp>
#include <gasket/toolkits/pagerank.hpp>
#include <gasket/toolkits/traversal.hpp>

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
    for (const auto& [algorithm, name] : std::map<std::string, std::string>{
             {"pr", "-PR"}, {"bfs", "-BFS"}, {"sssp", "-SSSP"}, {"wcc", "-WCC"}}) {
      const bool ranks = algorithm == "pr";
      all.push_back(
          {algorithm, example + ".e", example + name, directed, ranks || !directed ? 2U : 1U});
      all.push_back({algorithm, algorithm + kind + (algorithm == "sssp" ? "-input.e" : "-input"),
                     algorithm + kind + "-output", directed, ranks ? (directed ? 14U : 26U) : 1U});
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
  if (benchmark.algorithm == "pr" && !rig.synchronous()) return;
  const std::filesystem::path folder = shared_data() / "graphalytics";
  Reals expected = published(folder / benchmark.answer);
  if (benchmark.algorithm == "wcc") expected = as_partition(expected);
  const InputOptions input = {.paths = {folder / benchmark.input},
                              .format = benchmark.input.ends_with("-input") ? "adjacency" : "",
                              .directed = benchmark.directed};
  const double tolerance = benchmark.algorithm == "pr" ? 1e-4 : 1e-9;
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
                                     {"wcc", edges, stem + "-WCC.gz", false}}) {
    for (const Rig& rig : {Rig{1, 2, {}, Engine::async, Scheduler::priority}, Rig{3},
                           Rig{2, 1, Partitioner::hash, Engine::ssp}}) {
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

struct RealGraph {
  const char* file;
  bool directed;
  bool small = false;
};

void PrintTo(const RealGraph& graph, std::ostream* out) { *out << graph.file; }

class RealGraphs : public testing::TestWithParam<RealGraph> {};

INSTANTIATE_TEST_SUITE_P(Shared, RealGraphs,
                         testing::Values(RealGraph{"wiki-Vote.txt.gz", true, true},
                                         RealGraph{"facebook_combined.txt.gz", false, true},
                                         RealGraph{"cit-HepTh.net.gz", true, true},
                                         RealGraph{"email-Enron.txt.gz", false},
                                         RealGraph{"musae-github-edges.csv.gz", false},
                                         RealGraph{"soc-Slashdot0902.txt.gz", true},
                                         RealGraph{"web-NotreDame.txt.gz", true},
                                         RealGraph{"road-FLA.txt.gz", false}));

TEST_P(RealGraphs, HaveTheRanksOfASerialPageRank) {
  if (!std::filesystem::exists(shared_data())) GTEST_SKIP() << "no data in " << shared_data();
  if (GASKET_SANITIZED) GTEST_SKIP() << "too slow under sanitizers";
  const RealGraph& real = GetParam();
  const std::string path = shared_data() / "graphs" / real.file;
  const Reals expected = serial_pagerank(read_plainly(path, real.directed));
  for (const Rig& rig : {Rig{1, 2}, Rig{2}, Rig{3, 1, Partitioner::hash}, Rig{8}}) {
    rig.with({.paths = {path}, .directed = real.directed}, [&](const Graph& graph) {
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
