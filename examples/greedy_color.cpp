// Greedy colouring, written as if vertices took turns. The async engine makes that so: it never
// updates two neighbours at once. Which proper colouring comes out varies from run to run.
//
//   greedy_color datasets/debian-depends.tsv.gz --workers 2

#include <gasket/gasket.hpp>

#include <algorithm>
#include <string_view>
#include <vector>

struct GreedyColor {
  using Value = int;  // -1 until the vertex has had its turn
  using Combine = gasket::Collect<int>;
  static constexpr auto gather_edges = gasket::Edges::all;
  static constexpr auto engine = gasket::Engine::async;

  std::string_view refuse(const gasket::RunOptions& options) const {
    if (options.engine == gasket::Engine::async) return {};
    return "neighbours would pick the same colour at once; use --engine async";
  }

  int initial(const auto& /*vertex*/) const { return -1; }
  int gather(int neighbour) const { return neighbour; }
  void apply(auto& vertex, std::vector<int> taken, auto& /*context*/) const {
    std::ranges::sort(taken);
    vertex.value = 0;
    for (const int color : taken) {
      if (color == vertex.value) ++vertex.value;
    }
  }
};

int main(int argc, char** argv) {
  const auto job = [](gasket::Task& task) {
    task.write("color", gasket::run(task.graph(), GreedyColor{}, task.options()).values);
  };
  return gasket::run_main(argc, argv,
                          {"greedy_color", "Colour vertices so that neighbours differ", {}, job});
}
