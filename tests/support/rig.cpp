#include "support/rig.hpp"

#include <gasket/cluster/launch.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <ostream>

namespace gasket::test {

void Rig::with(const Model& model, const GraphJob& job) const {
  launch_in_process({workers, threads}, [&](Cluster& cluster) {
    EdgesInMemory mine{.directed = model.traits.directed, .weighted = model.traits.weighted};
    const auto start = [&](int rank) { return model.listings.size() * rank / workers; };
    for (std::size_t i = start(cluster.rank()); i < start(cluster.rank() + 1); ++i) {
      const auto [source, target, weight] = model.listings[i];
      mine.edges.push_back({source, target, weight});
    }
    if (cluster.rank() == workers - 1) mine.vertices = model.ids;
    job(make_graph(cluster, mine, {model.traits.keep_repeats, partitioner}));
  });
}

void Rig::with(const InputOptions& input, const GraphJob& job) const {
  launch_in_process({workers, threads}, [&](Cluster& cluster) {
    job(load_graph(cluster, input, {.partitioner = partitioner}));
  });
}

void PrintTo(const Rig& rig, std::ostream* out) {
  *out << std::array{"sync", "async_", "ssp"}.at(static_cast<int>(rig.engine));
  if (rig.engine == Engine::ssp) *out << rig.staleness;
  if (rig.engine == Engine::async) {
    *out << std::array{"fifo", "priority", "sweep"}.at(static_cast<int>(rig.scheduler));
  }
  *out << '_' << rig.workers << 'x' << rig.threads;
  if (rig.workers > 1) *out << '_' << partitioner_names.at(static_cast<int>(rig.partitioner));
}

std::vector<Rig> every_cut(const std::vector<Engine>& engines) {
  std::vector<Rig> rigs;
  for (const Engine engine : engines) {
    rigs.push_back({1, 2, Partitioner::metis, engine, Scheduler::sweep});
    for (const int workers : {2, 3, 8}) {
      rigs.push_back({workers, 1, Partitioner::metis, engine, Scheduler::priority});
    }
    // Engines see little difference among the others, so each has one size.
    rigs.push_back({2, 1, Partitioner::hdrf, engine, Scheduler::fifo});
    rigs.push_back({3, 1, Partitioner::hash, engine, Scheduler::fifo});
    rigs.push_back({8, 1, Partitioner::grid, engine, Scheduler::fifo});
  }
  return rigs;
}

std::vector<Rig> varied_rigs() {
  using enum Partitioner;
  using enum Scheduler;
  return {{1, 3},
          {2, 1, metis},
          {3, 2, hash},
          {8, 1, metis},
          {1, 1, metis, Engine::async, fifo},
          {1, 3, metis, Engine::async, priority},
          {2, 2, metis, Engine::async, sweep},
          {3, 2, hash, Engine::async, fifo},
          {8, 1, metis, Engine::async, priority},
          {3, 1, hash, Engine::ssp, fifo, 0},
          {2, 2, metis, Engine::ssp, fifo, 1},
          {3, 2, hash, Engine::ssp, fifo, 3},
          {8, 1, hash, Engine::ssp, fifo, 2}};
}

std::vector<std::string> spellings(const Graph& graph) {
  std::vector<Index> indices(graph.vertex_count());
  std::iota(indices.begin(), indices.end(), 0);
  const Ids ids = graph.directory().spellings_of(graph.cluster(), indices);
  std::vector<std::string> texts(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) texts[i] = ids.text(i);
  return texts;
}

std::vector<ModelEdge> edges_of(const Graph& graph) {
  std::vector<ModelEdge> edges;
  const Layout& layout = graph.layout();
  for (const auto& part : all_gather(graph.cluster(), edges_of(layout.shard, layout.indices))) {
    edges.insert(edges.end(), part.begin(), part.end());
  }
  std::sort(edges.begin(), edges.end());
  return edges;
}

}  // namespace gasket::test
