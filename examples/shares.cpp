// Each edge's share of the weight that leaves its source: a random walk's transition matrix. It
// shows a scatter that writes edges, and a result that is not one value for each vertex.
//
//   shares datasets/flights.csv

#include <gasket/gasket.hpp>

#include <algorithm>
#include <sstream>
#include <vector>

struct Shares {
  using Value = double;  // the weight of all out-edges
  using EdgeValue = double;
  using Combine = gasket::Plus<double>;
  static constexpr auto gather_edges = gasket::Edges::out;
  static constexpr auto scatter_edges = gasket::Edges::out;
  static constexpr auto weights = gasket::Merge::sum;

  double initial(const auto& /*vertex*/) const { return 0; }
  double gather(double /*neighbour*/, const auto& edge) const { return edge.weight(); }
  void apply(auto& vertex, double sum, auto& context) const {
    vertex.value = sum;
    if (sum > 0) context.scatter();
  }
  void scatter(double self, auto& edge) const { edge.value() = edge.weight() / self; }
};

struct Row {
  gasket::Index source;
  gasket::Index target;
  double share;

  auto operator<=>(const Row&) const = default;
};

/// Every worker gets all rows, so this suits a graph whose edges fit on one.
void write_edges(gasket::Task& task, const gasket::EdgeData<double>& shares) {
  const gasket::Graph& graph = task.graph();
  std::vector<Row> rows =
      gasket::reduce_edges<gasket::Collect<Row>>(graph, [&](const gasket::LocalEdge& edge) {
        return Row{edge.source.index(), edge.target.index(), shares[edge]};
      });
  std::ranges::sort(rows);
  std::vector<gasket::Index> ends;
  for (const Row& row : rows) ends.insert(ends.end(), {row.source, row.target});
  const gasket::Ids ids = graph.directory().spellings_of(task.cluster(), ends);

  task.write_file([&](gasket::OutputFile& file) {
    std::ostringstream text;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      text << ids.name(2 * i) << '\t' << ids.name(2 * i + 1) << '\t' << rows[i].share << '\n';
    }
    file.write(file.encode(text.str()));
  });
}

void job(gasket::Task& task) {
  task.settings.input.weights = gasket::WeightUse::non_negative;
  if (!task.graph().directed()) throw gasket::InputError("shares need a directed graph");
  write_edges(task, gasket::run(task.graph(), Shares{}, task.options()).edges);
}

int main(int argc, char** argv) {
  return gasket::run_main(argc, argv,
                          {"shares", "Divide each weight by its source's total", {}, job});
}
