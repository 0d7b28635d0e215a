// Does each command's work through the public functions, from a file to a result in memory, and
// prints its times and answers as `--stats` would. survey.py calls it with the command's own words.

#include <gasket/gasket.hpp>

#include <gasket/base/stopwatch.hpp>
#include <gasket/graph/saved_graph.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace {

class Words {
 public:
  explicit Words(std::span<char*> words) {
    const std::set<std::string> switches = {"--directed", "--undirected", "--implicit"};
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string word = words[i];
      if (!word.starts_with('-')) {
        operands.push_back(word);
      } else if (switches.contains(word) || i + 1 == words.size()) {
        flags_[word] = "";
      } else {
        flags_[word] = words[++i];
      }
    }
  }

  bool has(const std::string& flag) const { return flags_.contains(flag); }
  const std::string& text(const std::string& flag) const { return flags_.at(flag); }
  int number(const std::string& flag, int otherwise = 1) const {
    return has(flag) ? std::stoi(text(flag)) : otherwise;
  }
  double real(const std::string& flag) const { return std::stod(text(flag)); }
  std::uint64_t count(const std::string& flag) const { return std::stoull(text(flag)); }

  std::vector<std::string> operands;

 private:
  std::map<std::string, std::string> flags_;
};

using Answers = std::map<std::string, double>;

/// What a job works on. The graph is read on first use.
struct Run {
  const gasket::Graph& graph(gasket::WeightUse weights = gasket::WeightUse::none) {
    if (loaded) return *loaded;
    gasket::InputOptions input = {.paths = words.operands, .weights = weights};
    if (words.has("--directed") || words.has("--undirected")) {
      input.directed = words.has("--directed");
    }
    return loaded.emplace(gasket::load_graph(cluster, input, options));
  }

  gasket::Samples samples(gasket::SampleOptions input) {
    const gasket::TimeSpent spent(reading_seconds);
    input.paths = words.operands;
    return gasket::read_samples(cluster, input);
  }

  template <class Combiner, class T, class Term = std::identity>
  double combined(const gasket::VertexData<T>& values, const Term& term = {}) {
    return gasket::reduce_vertices<Combiner>(graph(), [&](const gasket::Vertex& vertex) {
      return static_cast<double>(term(values[vertex]));
    });
  }
  double highest(const auto&... terms) { return combined<gasket::Max<double>>(terms...); }
  double sum(const auto&... terms) { return combined<gasket::Plus<double>>(terms...); }
  double groups(const gasket::VertexData<gasket::Label>& labels) {
    return gasket::count_groups(graph(), labels).count;
  }

  gasket::Cluster& cluster;
  const Words& words;
  gasket::GraphOptions options;
  std::optional<gasket::Graph> loaded;
  double reading_seconds = 0;
};

using Job = Answers (*)(Run&);

Answers convert(Run& run) {
  const gasket::Graph& graph = run.graph(gasket::WeightUse::any);
  std::vector<gasket::Ids> sides;
  sides.reserve(2);
  for (const auto& side : graph.directory().sides()) sides.push_back(side.ids);
  gasket::OutputFile file(run.words.text("-o"));
  gasket::save_graph(file, sides, graph.layout().indices, graph.layout().shard);
  file.commit();
  return {};
}

Answers partition(Run& run) {
  run.options.partitioner = gasket::Partitioner::hash;
  const gasket::Graph& graph = run.graph();
  const int parts = run.words.number("--parts");
  double replicas = 0;
  for (const auto& size : gasket::measure(graph, gasket::cut(graph, {.parts = parts}), parts)) {
    replicas += static_cast<double>(size.masters + size.mirrors);
  }
  return {{"replication_factor", replicas / graph.vertex_count()}};
}

Answers train(Run& run, decltype(&gasket::als) trainer) {
  run.options.partitioner = gasket::Partitioner::hash;
  gasket::FactorOptions options = {.rank = run.words.count("--rank")};
  if (run.words.has("--implicit")) {
    options.implicit = true;
    options.lambda = run.words.number("--lambda");
    options.iterations = run.words.count("--iterations");
  }
  const auto trained = trainer(run.graph(gasket::WeightUse::any), options, {});
  if (run.cluster.rank() == 0) gasket::save_model(trained.model, run.words.text("--model"));
  return {};
}

Answers mean_score(const gasket::TopLists& lists) {
  double sum = 0;
  double count = 0;
  for (std::size_t owner = 0; owner < lists.lengths.size(); ++owner) {
    for (const gasket::ScoredItem entry : lists[owner]) sum += entry.score;
    count += lists.lengths[owner];
  }
  return {{"mean_score", sum / count}};
}

Answers predict(Run& run) {
  const gasket::FactorModel model = gasket::load_model(run.words.operands.at(0));
  const auto rows = gasket::read_ratings(
      {.paths = {run.words.operands.at(1)}, .weights = gasket::WeightUse::none},
      model.users.ids.kind(), model.items.ids.kind());
  double sum = 0;
  for (const float score : gasket::predict(model, rows).scores) sum += score;
  return {{"mean_score", sum / static_cast<double>(rows.pairs.size())}};
}

Answers linear(Run& run) {
  auto rows = run.samples({.labels = gasket::LabelUse::classes});
  const auto trained =
      gasket::linear(run.cluster, std::move(rows), {.tolerance = run.words.real("--tolerance")});
  return {{"objective", trained.last_round.objective}};
}

Answers kmeans(Run& run) {
  const gasket::KMeansOptions options = {.clusters = run.words.count("--clusters"),
                                         .iterations = run.words.count("--iterations")};
  return {{"inertia", gasket::kmeans(run.cluster, run.samples({}), options).assignment.inertia}};
}

Answers lda(Run& run) {
  run.options = {.keep_repeats = true, .partitioner = gasket::Partitioner::hash};
  const gasket::LdaOptions options = {.topics = run.words.count("--topics"),
                                      .iterations = run.words.count("--iterations")};
  return {{"log_likelihood",
           gasket::lda(run.graph(gasket::WeightUse::non_negative), options).log_likelihood}};
}

Answers bp(Run& run) {
  const gasket::Graph& graph = run.graph();
  const auto found = gasket::bp(graph, gasket::read_priors(graph, run.words.text("--priors")),
                                {.strength = run.words.real("--smoothing")});
  const auto certainty = [](const std::vector<double>& shares) {
    return std::abs(shares[0] - 0.5);
  };
  return {{"mean_belief", run.sum(found.marginals, certainty) / graph.vertex_count()}};
}

std::map<std::string, Job> all_jobs() {
  using namespace gasket;  // NOLINT(google-build-using-namespace)
  return {
      {"pagerank",
       [](Run& run) -> Answers {
         const PageRankOptions options = {.iterations = run.words.count("--iterations")};
         return {{"highest_rank", run.highest(pagerank(run.graph(), options))}};
       }},
      {"degree",
       [](Run& run) -> Answers { return {{"highest_degree", run.highest(degree(run.graph()))}}; }},
      {"bfs",
       [](Run& run) -> Answers {
         const auto hops = bfs(run.graph(), run.words.text("--source"));
         return {{"reached", run.sum(hops, [](auto count) { return count.has_value(); })}};
       }},
      {"sssp",
       [](Run& run) -> Answers {
         const auto lengths = sssp(run.graph(WeightUse::non_negative), run.words.text("--source"));
         const auto finite = [](double length) { return length < Min<double>::identity(); };
         return {{"reached", run.sum(lengths, finite)}};
       }},
      {"wcc", [](Run& run) -> Answers { return {{"components", run.groups(wcc(run.graph()))}}; }},
      {"scc", [](Run& run) -> Answers { return {{"components", run.groups(scc(run.graph()))}}; }},
      {"cdlp",
       [](Run& run) -> Answers { return {{"communities", run.groups(cdlp(run.graph()))}}; }},
      {"louvain",
       [](Run& run) -> Answers { return {{"modularity", louvain(run.graph()).modularity}}; }},
      {"color",
       [](Run& run) -> Answers { return {{"colors", 1 + run.highest(color(run.graph()))}}; }},
      {"kcore",
       [](Run& run) -> Answers { return {{"highest_core", run.highest(kcore(run.graph()))}}; }},
      {"triangles",
       [](Run& run) -> Answers { return {{"triangles", run.sum(triangles(run.graph())) / 3}}; }},
      {"lcc",
       [](Run& run) -> Answers {
         return {{"mean_clustering", run.sum(lcc(run.graph())) / run.graph().vertex_count()}};
       }},
      {"betweenness",
       [](Run& run) -> Answers {
         const auto scores = betweenness(run.graph(), run.words.count("--samples"));
         return {{"highest_betweenness", run.highest(scores)}};
       }},
      {"diameter",
       [](Run& run) -> Answers { return {{"diameter", diameter(run.graph()).diameter}}; }},
      {"info",
       [](Run& run) -> Answers {
         return {{"highest_degree", summarise_degrees(run.graph()).highest}};
       }},
      {"convert", convert},
      {"partition", ::partition},
      {"generate",
       [](Run& run) -> Answers {
         generate({.scale = run.words.number("--scale"),
                   .edge_factor = run.words.number("--edge-factor")});
         return {};
       }},
      {"keygen",
       [](Run& run) -> Answers {
         write_new_key(run.words.text("-o"));
         return {};
       }},
      {"als", [](Run& run) { return train(run, als); }},
      {"sgd", [](Run& run) { return train(run, sgd); }},
      {"predict", ::predict},
      {"linear", ::linear},
      {"kmeans", ::kmeans},
      {"lda", ::lda},
      {"bp", ::bp},
      {"recommend",
       [](Run& run) {
         return mean_score(
             recommend(load_model(run.words.operands.at(0)), {.min_ratings = 0}).lists);
       }},
      {"similar",
       [](Run& run) {
         return mean_score(similar(load_model(run.words.operands.at(0)), {.min_ratings = 0}));
       }},
  };
}

void print(const Run& run, const Answers& answers, double seconds) {
  const gasket::LoadReport report =
      run.loaded ? run.loaded->report() : gasket::LoadReport{.load_seconds = run.reading_seconds};
  const double ready = report.load_seconds + report.partition_seconds + report.build_seconds;
  std::cout << std::setprecision(17) << R"({"seconds": {"load": )" << report.load_seconds
            << R"(, "partition": )" << report.partition_seconds << R"(, "build": )"
            << report.build_seconds << R"(, "compute": )" << seconds - ready
            << R"(}, "metrics": {)";
  const char* comma = "";
  for (const auto& [name, value] : answers) {
    std::cout << std::exchange(comma, ", ") << '"' << name << "\": " << value;
  }
  std::cout << '}';
  if (run.loaded) {
    std::cout << R"(, "vertices": )" << run.loaded->vertex_count() << R"(, "edges": )"
              << run.loaded->edge_count();
  }
  std::cout << "}\n" << std::flush;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw gasket::InputError("name a command, and give it its own words");
  const Job job = all_jobs().at(argv[1]);
  const Words words(std::span(argv, argc).subspan(2));
  gasket::launch({.workers = words.number("--workers"), .threads = words.number("--threads")},
                 [&](gasket::Cluster& cluster) {
                   const gasket::Stopwatch since_start;
                   Run run = {cluster, words};
                   const Answers answers = job(run);
                   if (cluster.rank() == 0) print(run, answers, since_start.seconds());
                 });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
