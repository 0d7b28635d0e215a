// The widest path from a source: the one whose lightest edge is heaviest. It shows messages, and
// priorities, which let the async engine settle most vertices in one update.
//
//   widest_path datasets/flights.csv --source Lisbon

#include <gasket/gasket.hpp>

#include <algorithm>
#include <limits>
#include <string>

struct WidestPath {
  using Value = double;  // 0 until a path is found
  using Messages = gasket::Max<double>;
  static constexpr auto scatter_edges = gasket::Edges::out;
  static constexpr auto weights = gasket::Merge::sum;
  static constexpr auto engine = gasket::Engine::async;
  static constexpr auto scheduler = gasket::Scheduler::priority;
  // Widths only grow, so an old one costs a needless message at worst.
  static constexpr bool tolerates_stale_reads = true;

  double initial(const auto& /*vertex*/) const { return 0; }
  double priority(double offer) const { return offer; }
  void apply(auto& vertex, auto& context) const {
    if (context.message() <= vertex.value) return;
    vertex.value = context.message();
    context.scatter();
  }
  void scatter(double self, double neighbour, auto& edge) const {
    const double offer = std::min(self, edge.weight());
    if (offer > neighbour) edge.signal(offer);
  }
};

int main(int argc, char** argv) {
  std::string source;
  const auto job = [&](gasket::Task& task) {
    task.settings.input.weights = gasket::WeightUse::non_negative;
    const gasket::Graph& graph = task.graph();
    const gasket::Start<WidestPath> start = {
        .signals = {{graph.id_of(source), std::numeric_limits<double>::infinity()}}};
    task.write("width", gasket::run(graph, WidestPath{}, task.options(), start).values);
  };
  return gasket::run_main(argc, argv,
                          {"widest_path",
                           "Find the widest path from one vertex to every other",
                           {{"--source", &source, "The id where paths start", true}},
                           job});
}
