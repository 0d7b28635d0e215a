// PageRank by power iteration: a gather, a ghost that differs from the value, and a global step.
//
//   pagerank datasets/debian-depends.tsv.gz --workers 2 --top 10

#include <gasket/gasket.hpp>

#include <cmath>
#include <cstdint>

struct PageRank {
  using Value = double;
  using Ghost = double;  // what each out-edge passes on
  using Combine = gasket::Plus<double>;
  static constexpr auto gather_edges = gasket::Edges::in;

  struct Totals {
    double moved = 0;
    double in_sinks = 0;
    void operator+=(const Totals& other) {
      moved += other.moved;
      in_sinks += other.in_sinks;
    }
  };

  static constexpr double damping = 0.85;
  double tolerance;
  double even_share;  // 1 / vertices
  double in_sinks;    // the rank of vertices without out-edges, which is spread over all

  double initial(const auto& /*vertex*/) const { return even_share; }
  double publish(const auto& vertex) const {
    return vertex.out_degree() > 0 ? vertex.value / vertex.out_degree() : 0;
  }
  double gather(double neighbour) const { return neighbour; }
  void apply(auto& vertex, double sum, auto& context) const {
    const double rank = damping * sum + (1 - damping + damping * in_sinks) * even_share;
    context.totals() += {std::abs(rank - vertex.value), vertex.out_degree() > 0 ? 0 : rank};
    vertex.value = rank;
  }
  void step(const Totals& totals, gasket::Step& step) {
    in_sinks = totals.in_sinks;
    totals.moved < tolerance ? step.stop() : step.signal_all();
  }
};

int main(int argc, char** argv) {
  double tolerance = 1e-6;
  std::uint64_t iterations = 0;
  const auto job = [&](gasket::Task& task) {
    const gasket::Graph& graph = task.graph();
    const double even_share = 1.0 / graph.vertex_count();
    const auto sinks = gasket::reduce_vertices<gasket::Plus<gasket::Index>>(
        graph, [](const gasket::Vertex& vertex) { return vertex.out_degree() == 0; });
    const PageRank program = {iterations > 0 ? 0 : tolerance, even_share, sinks * even_share};
    task.settings.run.max_supersteps = iterations > 0 ? iterations : 1000;
    task.write("rank", gasket::run(graph, program, task.options()).values);
  };
  return gasket::run_main(argc, argv,
                          {"pagerank",
                           "Rank vertices by how often a random walk visits them",
                           {{"--tolerance", &tolerance, "On the change of all ranks together"},
                            {"--iterations", &iterations, "Exactly this many rounds instead"}},
                           job});
}
