// gasket as a plain library: two workers build a graph from memory, and query it with vertex sets,
// a reduction and a toolkit. It takes no arguments.

#include <gasket/gasket.hpp>

#include <cstdint>
#include <exception>
#include <iostream>

/// An edge from each number up to `last` to each of its multiples. Every worker brings a part.
gasket::Graph divisibility(gasket::Cluster& cluster, gasket::VertexId last) {
  gasket::EdgesInMemory mine;
  for (gasket::VertexId divisor = 1 + cluster.rank(); divisor <= last; divisor += cluster.size()) {
    for (gasket::VertexId multiple = 2 * divisor; multiple <= last; multiple += divisor) {
      mine.edges.push_back({divisor, multiple});
    }
  }
  return gasket::make_graph(cluster, mine);
}

/// Runs on every worker. All make the same calls and get the same answers, and one prints them.
void job(gasket::Cluster& cluster) {
  const gasket::Graph graph = divisibility(cluster, 100);

  const gasket::VertexSet primes =
      gasket::select(graph, [](const gasket::Vertex& vertex) { return vertex.in_degree() == 1; });
  const std::uint64_t prime_count = gasket::count(graph, primes);
  const std::uint64_t composite_count =
      gasket::count(graph, gasket::neighbours(graph, primes, gasket::Edges::out));
  const auto prime_sum = gasket::reduce_vertices<gasket::Plus<std::uint64_t>>(
      graph, [&](const gasket::Vertex& vertex) { return primes[vertex] ? vertex.id() : 0; });
  const gasket::Groups components = gasket::count_groups(graph, gasket::wcc(graph));

  if (cluster.rank() != 0) return;
  std::cout << prime_count << " primes, with the sum " << prime_sum << "; " << composite_count
            << " composites; " << components.count << " component\n";
}

int main() {
  try {
    gasket::launch({.workers = 2}, job);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
