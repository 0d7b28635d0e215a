// PageRank (Page, Brin, Motwani and Winograd, 1999) by power iteration. The rank of sinks restarts
// with the walk. Only synchronous rounds follow that term as it changes; the other engines hold it
// fixed, which scales all ranks alike, and normalise at the end.

#include <gasket/toolkits/pagerank.hpp>

#include <gasket/engine/operations.hpp>
#include <gasket/engine/run.hpp>

#include <cmath>

namespace gasket {
namespace {

struct PageRank {
  using Value = double;
  using Ghost = double;  // the rank that each out-edge passes on
  using Combine = Plus<double>;
  struct Totals {
    double moved = 0, gained = 0, in_sinks = 0;
    void operator+=(const Totals& other) {
      moved += other.moved, gained += other.gained, in_sinks += other.in_sinks;
    }
  };
  static constexpr auto gather_edges = Edges::in;
  static constexpr auto scatter_edges = Edges::out;
  static constexpr auto scheduler = Scheduler::sweep;
  static constexpr bool tolerates_stale_reads = true;

  double damping, tolerance, first_rank;
  double restart_count;
  const VertexSet* sources = nullptr;
  const VertexData<double>* out_weights = nullptr;
  double restart = 0;  // what each vertex where the walk restarts gets
  double total_rank = 1;
  std::uint64_t quiet_steps = 0;

  double out_weight(const Vertex& vertex) const {
    return out_weights != nullptr ? (*out_weights)[vertex] : vertex.out_degree();
  }
  void restart_with(double in_sinks) {
    restart = (1 - damping + damping * in_sinks) / restart_count;
  }

  double initial(const Vertex& /*vertex*/) const { return first_rank; }
  double publish(const auto& vertex) const {
    return out_weight(vertex) > 0 ? vertex.value / out_weight(vertex) : 0;
  }
  double gather(double neighbour) const { return neighbour; }

  void apply(auto& vertex, double sum, auto& context) const {
    const double rank = damping * sum + (sources == nullptr || (*sources)[vertex] ? restart : 0);
    const double gain = rank - std::exchange(vertex.value, rank);
    context.totals() += {std::abs(gain), gain, out_weight(vertex) > 0 ? 0 : rank};
    if (std::abs(gain) > tolerance * first_rank * K) context.scatter();
  }
  void scatter(auto& edge) const { edge.signal(); }

  void step(const Totals& totals, Step& step) {
    if (step.synchronous) restart_with(totals.in_sinks);
    total_rank += totals.gained;
    // With stale reads, a step may be quiet only because news is still on its way.
    quiet_steps = totals.moved >= tolerance * total_rank ? 0 : quiet_steps + 1;
    quiet_steps > step.staleness ? step.stop() : step.signal_all();
  }
  double K = atof(getenv("K") ? getenv("K") : "1");
};

struct WeightedPageRank : PageRank {
  static constexpr auto weights = Merge::sum;
  double gather(double neighbour, const auto& edge) const { return neighbour * edge.weight(); }
};

struct OutWeight {
  using Value = double;
  using Combine = Plus<double>;
  static constexpr auto gather_edges = Edges::out;
  static constexpr auto weights = Merge::sum;

  double initial(const Vertex& /*vertex*/) const { return 0; }
  double gather(double /*neighbour*/, const auto& edge) const {
    if (edge.weight() < 0) throw InputError("PageRank cannot use a negative weight");
    return edge.weight();
  }
  void apply(auto& vertex, double sum, auto& /*context*/) const {
    if (sum != 0 && !std::isnormal(sum))
      throw InputError("the weights are too large or too small; rescale them");
    vertex.value = sum;
  }
};

VertexSet named(const Graph& graph, std::span<const std::string> ids) {
  std::vector<Index> indices;
  for (const std::string& id : ids) indices.push_back(graph.index_of(id));
  std::ranges::sort(indices);
  return select(graph, [&](const Vertex& vertex) {
    return std::ranges::binary_search(indices, vertex.index());
  });
}

/// Rounding can keep a very small tolerance out of reach, so there is always a last round.
RunOptions with_limit(RunOptions run_options, const PageRankOptions& options, double tolerance) {
  const bool synchronous = run_options.engine.value_or(Engine::sync) == Engine::sync ||
                           (run_options.engine == Engine::ssp && run_options.staleness == 0);
  if (options.iterations && !synchronous) {
    throw InputError("--iterations counts synchronous rounds; use --tolerance with this engine");
  }
  const double rounds_needed = std::max(0.0, std::log(tolerance / 2) / std::log(options.damping));
  const auto enough =
      static_cast<std::uint64_t>(2 * rounds_needed + 10) * (run_options.staleness + 1);
  if (options.iterations || run_options.max_supersteps == 0) {
    run_options.max_supersteps = options.iterations.value_or(enough);
  }
  return run_options;
}

}  // namespace

void check(const PageRankOptions& options) {
  if (!(options.damping >= 0 && options.damping < 1))
    throw InputError("--damping must be at least 0 and below 1");
  if (!(options.tolerance >= 1e-14)) throw InputError("--tolerance must be at least 1e-14");
}

VertexData<double> pagerank(const Graph& graph, const PageRankOptions& options,
                            const RunOptions& run_options) {
  check(options);
  const double tolerance = options.tolerance * (1 - options.damping) / 0.15;
  const RunOptions limited = with_limit(run_options, options, tolerance);
  PageRank program = {.damping = options.damping,
                      .tolerance = options.iterations ? 0 : tolerance,
                      .first_rank = 1.0 / graph.vertex_count(),
                      .restart_count = static_cast<double>(graph.vertex_count())};
  if (options.iterations == 0) return VertexData<double>(graph, program.first_rank);

  VertexSet sources;
  if (!options.sources.empty()) {
    program.sources = &(sources = named(graph, options.sources));
    program.restart_count = static_cast<double>(count(graph, sources));
  }
  VertexData<double> out_weights;
  const bool weighted = options.weighted && graph.weighted();
  if (weighted) program.out_weights = &(out_weights = run(graph, OutWeight{}).values);
  program.restart_with(program.first_rank *
                       reduce_vertices<Plus<Index>>(graph, [&](const Vertex& vertex) {
                         return program.out_weight(vertex) > 0 ? 0 : 1;
                       }));

  VertexData<double> ranks = weighted ? run(graph, WeightedPageRank{program}, limited).values
                                      : run(graph, program, limited).values;
  const double total =
      reduce_vertices<Plus<double>>(graph, [&](const Vertex& vertex) { return ranks[vertex]; });
  for_each_vertex(graph, [&](const Vertex& vertex) { ranks[vertex] /= total; });
  return ranks;
}

}  // namespace gasket
