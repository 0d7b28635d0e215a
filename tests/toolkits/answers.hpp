#pragma once

#include <gasket/engine/operations.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "support/files.hpp"
#include "support/rig.hpp"

namespace gasket::test {

using Reals = std::vector<double>;

inline constexpr double unreachable = std::numeric_limits<double>::infinity();

class EveryRig : public testing::TestWithParam<Rig> {
 protected:
  static const Rig& rig() { return GetParam(); }
  static RunOptions options() { return rig().options(); }

  /// A file of `lines`, each of which ends at a semicolon.
  std::string file(std::string lines, const char* name = "g.txt") const {
    std::ranges::replace(lines, ';', '\n');
    return folder_.write(name, lines);
  }

 private:
  TempFolder folder_;
};

/// Ranks by power iteration, which pushes where the engine pulls. With `rounds` it runs that many,
/// and otherwise until they are within 1e-7 of the fixed point.
inline Reals serial_pagerank(const Model& model, bool weighted = false,
                             const std::vector<Index>& sources = {}, double damping = 0.85,
                             int rounds = std::numeric_limits<int>::max()) {
  const std::vector<Arc> arcs = model.arcs(Edges::out);
  const auto weight = [&](const Arc& arc) { return weighted ? arc.edge->sum : 1; };
  Reals out_weight(model.size());
  for (const Arc& arc : arcs) out_weight[arc.vertex] += weight(arc);
  Reals restart(model.size(), sources.empty() ? 1.0 / model.size() : 0);
  for (const Index source : sources) restart[source] = 1.0 / static_cast<double>(sources.size());
  Reals ranks(model.size(), 1.0 / model.size());
  for (double moved = 1; moved > 1e-7 * (1 - damping) && rounds > 0; --rounds) {
    Reals next(model.size());
    double restarting = 1;
    for (const Arc& arc : arcs) {
      if (weight(arc) == 0) continue;
      const double share = damping * ranks[arc.vertex] * weight(arc) / out_weight[arc.vertex];
      next[arc.neighbour] += share;
      restarting -= share;
    }
    moved = 0;
    for (Index i = 0; i < model.size(); ++i) {
      next[i] += restarting * restart[i];
      moved += std::abs(next[i] - ranks[i]);
    }
    ranks = std::move(next);
  }
  return ranks;
}

inline double summed_difference(const Reals& a, const Reals& b) {
  if (a.size() != b.size()) return unreachable;
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

inline Reals hops_in_id_order(const Graph& graph, const VertexData<std::optional<Index>>& hops) {
  return in_id_order(graph, [&](Index i) { return hops.local[i] ? *hops.local[i] : unreachable; });
}

inline std::vector<Index> labels_in_id_order(const Graph& graph, const VertexData<Label>& labels) {
  return in_id_order(graph, [&](Index master) { return labels.local[master].index; });
}

}  // namespace gasket::test
