#pragma once

#include <gasket/cluster/collectives.hpp>
#include <gasket/engine/options.hpp>
#include <gasket/engine/vertex.hpp>
#include <gasket/partition/ingress.hpp>

#include <functional>
#include <iosfwd>

#include "support/model.hpp"

namespace gasket::test {

using GraphJob = std::function<void(const Graph&)>;

/// A way to run a job. Its workers are threads, so they can use GoogleTest's checks and share
/// memory with the test.
struct Rig {
  int workers = 1;
  int threads = 1;
  Partitioner partitioner = Partitioner::metis;
  Engine engine = Engine::sync;
  Scheduler scheduler = Scheduler::fifo;
  int staleness = 2;

  RunOptions options() const {
    return {.engine = engine, .scheduler = scheduler, .staleness = staleness};
  }
  /// Whether each superstep sees exactly the one before.
  bool synchronous() const {
    return engine == Engine::sync || (engine == Engine::ssp && staleness == 0);
  }

  /// Calls `job` on every worker. Each brings a slice of the model's listings.
  void with(const Model& model, const GraphJob& job) const;
  void with(const InputOptions& input, const GraphJob& job) const;
};

void PrintTo(const Rig& rig, std::ostream* out);

/// 1, 2, 3 and 8 workers with the default cut, and each one-pass cut once, on each of `engines`.
std::vector<Rig> every_cut(const std::vector<Engine>& engines = {Engine::sync});

/// A few rigs that among them have every engine and scheduler, good cuts and bad, and several
/// threads.
std::vector<Rig> varied_rigs();

/// `get(local number)` of all masters in id order, on every worker. Collective.
template <class Get>
auto in_id_order(const Graph& graph, const Get& get) {
  using T = std::decay_t<decltype(get(Index()))>;
  std::vector<std::pair<Index, T>> mine;
  mine.reserve(graph.layout().master_count);
  for (Index master = 0; master < graph.layout().master_count; ++master) {
    mine.emplace_back(graph.layout().indices[master], get(master));
  }
  std::vector<T> all(graph.vertex_count());
  for (const auto& of_worker : all_gather(graph.cluster(), mine)) {
    for (const auto& [index, value] : of_worker) all.at(index) = value;
  }
  return all;
}

template <class T>
std::vector<T> in_id_order(const Graph& graph, const VertexData<T>& data) {
  return in_id_order(graph, [&](Index master) { return data.local[master]; });
}

/// All ids as the input spelled them. Collective.
std::vector<std::string> spellings(const Graph& graph);

/// The edges on all workers, sorted. Collective.
std::vector<ModelEdge> edges_of(const Graph& graph);

}  // namespace gasket::test
