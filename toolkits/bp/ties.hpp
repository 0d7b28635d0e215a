#pragma once

#include <gasket/engine/vertex.hpp>
#include <gasket/toolkits/bp/couplings.hpp>

// Where several assignments are the likeliest, each variable's own best state may belong to another
// of them. So in each group of tied vertices one chooses, and the others follow it, edge by edge.

namespace gasket::beliefs {

/// Whether another state is about as good as the best.
bool is_tied(Logs belief);

struct EdgeEnd {
  Logs belief;
  Logs message;  ///< that it has had over this edge
};

/// For each state of one end, the other end's best. Empty unless both ends are tied.
struct Replies {
  std::vector<Index> to_source;
  std::vector<Index> to_target;
};

Replies replies_over(const Coupling& coupling, const PairTables& tables, EdgeEnd source,
                     EdgeEnd target);

/// Collective.
void break_ties(const Graph& graph, const VertexSet& tied, EdgeData<Replies> replies,
                VertexData<Index>& states);

}  // namespace gasket::beliefs
