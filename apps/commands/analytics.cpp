#include <gasket/apps/commands/commands.hpp>

#include <gasket/engine/operations.hpp>
#include <gasket/toolkits/color.hpp>
#include <gasket/toolkits/groups.hpp>
#include <gasket/toolkits/pagerank.hpp>
#include <gasket/toolkits/traversal.hpp>

#include <fmt/core.h>

#include <cmath>
#include <memory>

namespace gasket::commands {
namespace {

const Graph& graph_for(Task& task, WeightUse weights) {
  task.settings.input.weights = weights;
  return task.graph();
}

/// `distance(vertex)` is infinite where the source does not reach.
template <class Distance>
void summarise_reach(Task& task, const Distance& distance) {
  const Graph& graph = task.graph();
  const auto reached = [&](const Vertex& vertex) { return std::isfinite(distance(vertex)); };
  const std::uint64_t count = reduce_vertices<Plus<std::uint64_t>>(graph, reached);
  const double farthest = reduce_vertices<Max<double>>(
      graph, [&](const Vertex& vertex) { return reached(vertex) ? distance(vertex) : 0; });
  task.metric("reached", count);
  task.metric("farthest", farthest);
  task.note(fmt::format("reached {}, the farthest at {}", counted(count, "vertex", "vertices"),
                        farthest));
}

Flag source_flag(std::string& source) {
  return {"--source", &source, "The id where paths start", true};
}

Command pagerank() {
  const auto options = std::make_shared<PageRankOptions>();
  const auto run = [options](Task& task) {
    check(*options);
    const Graph& graph =
        graph_for(task, options->weighted ? WeightUse::non_negative : WeightUse::none);
    if (options->weighted && !graph.weighted()) {
      task.note("the input has no weights, so each edge weighs 1");
    }
    task.write("rank", gasket::pagerank(graph, *options, task.options()));
    if (!options->iterations && !task.record().converged) {
      task.note("rounding kept the ranks from reaching the tolerance");
    }
  };
  return {"pagerank",
          "Rank vertices by how often a random walk visits them",
          {{"--damping", &options->damping, "The chance that the walk goes on"},
           {"--tolerance", &options->tolerance, "On the change of all ranks together"},
           {"--iterations", &options->iterations, "Exactly this many rounds instead"},
           {"--weighted", &options->weighted, "Follow edges in proportion to their weights"},
           {"--source", &options->sources, "Restart the walk at these ids only"}},
          run};
}

Command bfs() {
  const auto source = std::make_shared<std::string>();
  const auto run = [source](Task& task) {
    const auto hops = gasket::bfs(graph_for(task, WeightUse::none), *source, task.options());
    summarise_reach(task, [&](const Vertex& vertex) {
      return hops[vertex] ? *hops[vertex] : Min<double>::identity();
    });
    task.write("hops", hops);
  };
  return {"bfs", "Count the hops from one vertex to every other", {source_flag(*source)}, run};
}

Command sssp() {
  const auto source = std::make_shared<std::string>();
  const auto run = [source](Task& task) {
    const auto distances =
        gasket::sssp(graph_for(task, WeightUse::non_negative), *source, task.options());
    summarise_reach(task, [&](const Vertex& vertex) { return distances[vertex]; });
    task.write("distance", distances);
  };
  return {"sssp",
          "Find the weighted distance from one vertex to every other",
          {source_flag(*source)},
          run};
}

Command wcc() {
  const auto run = [](Task& task) {
    const auto components = gasket::wcc(graph_for(task, WeightUse::none), task.options());
    const Groups groups = count_groups(task.graph(), components);
    task.metric("components", groups.count);
    task.metric("largest_component", groups.largest[0].size);
    task.note(fmt::format("{}, the largest of {}", counted(groups.count, "component", "components"),
                          counted(groups.largest[0].size, "vertex", "vertices")));
    task.write("component", components);
  };
  return {"wcc", "Find the weakly connected components", {}, run};
}

Command color() {
  const auto run = [](Task& task) {
    const auto colors = gasket::color(graph_for(task, WeightUse::none), task.options());
    const Index count = 1 + reduce_vertices<Max<Index>>(
                                task.graph(), [&](const Vertex& vertex) { return colors[vertex]; });
    task.metric("colors", count);
    task.note(counted(count, "colour", "colours"));
    task.write("color", colors);
  };
  return {"color", "Colour vertices so that neighbours differ", {}, run};
}

}  // namespace

std::vector<Command> analytics() { return {pagerank(), bfs(), sssp(), wcc(), color()}; }

}  // namespace gasket::commands
