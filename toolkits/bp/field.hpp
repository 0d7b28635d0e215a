#pragma once

#include <gasket/base/random.hpp>
#include <gasket/toolkits/bp.hpp>
#include <gasket/toolkits/bp/couplings.hpp>

#include <functional>
#include <optional>

namespace gasket::beliefs {

/// A pairwise Markov random field on a graph. Both kinds of input become one.
struct Field {
  std::function<Logs(const Vertex&)> prior_of;
  std::function<Coupling(const LocalEdge&)> coupling_of;
  PairTables tables;
  bool is_binary = false;
  /// Those whose first messages can say anything; all, if unset.
  std::optional<VertexSet> informed;
  bool breaks_ties = false;       ///< needs couplings that are tables or members
  std::uint64_t fingerprint = 0;  ///< of all that the graph does not hold
};

struct Solution {
  VertexData<std::vector<double>> marginals;
  VertexData<Index> states;
  Index impossible = no_index;  ///< the first vertex that has no state left; no marginals then
  BpConvergence convergence;
};

/// Collective.
Solution solve(const Graph& graph, const Field& field, const BpOptions& options,
               const RunOptions& run_options);

}  // namespace gasket::beliefs
