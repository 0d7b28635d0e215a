#pragma once

#include <gasket/engine/operations.hpp>
#include <gasket/engine/run.hpp>

#include <gtest/gtest.h>

#include "support/rig.hpp"

namespace gasket::test {

using Word = std::uint64_t;

/// For what every engine promises, on any workers, threads and cut.
class AnyEngine : public testing::TestWithParam<Rig> {
 protected:
  static const Rig& rig() { return GetParam(); }
  static RunOptions options() { return rig().options(); }

  /// On a directed and an undirected graph, and on one with fewer vertices than some rigs have
  /// workers. The first is large enough for several strips.
  static void on_random_graphs(const std::function<void(const Model&, const Graph&)>& job) {
    for (const Model& model : {random_model(1, 1500, 14'000, {.weighted = true}),
                               random_model(2, 400, 900, {.directed = false, .weighted = true}),
                               random_model(3, 5, 12, {.keep_repeats = true})}) {
      rig().with(model, [&](const Graph& graph) { job(model, graph); });
    }
  }
};

}  // namespace gasket::test
