#pragma once

#include <gasket/cluster/launch.hpp>
#include <gasket/graph/generate.hpp>
#include <gasket/partition/ingress.hpp>
#include <gasket/toolkits/recommenders.hpp>

#include <map>
#include <vector>

// Generated ratings for the recommenders' tests, and plain arithmetic to check them by.

namespace gasket::test {

using Trainer = decltype(&als);

/// 256 users, who rate about 12 of 192 items.
inline constexpr GenerateOptions few_ratings = {Shape::ratings, 8, 12};

struct Setting {
  int workers = 1;
  int threads = 1;
  Partitioner partitioner = Partitioner::hash;
  GenerateOptions data = few_ratings;
  RunStats* record = nullptr;  ///< the first worker's
};

inline TrainedModel train(Trainer trainer, const FactorOptions& options, const Setting& on = {}) {
  TrainedModel result;
  launch_in_process({.workers = on.workers, .threads = on.threads}, [&](Cluster& cluster) {
    const bool first = cluster.rank() == 0;
    EdgeList list = generate(on.data);
    if (!first) list.blocks.clear();
    const Graph graph = make_graph(cluster, std::move(list), true, {.partitioner = on.partitioner});
    TrainedModel mine = trainer(graph, options, {.record = first ? on.record : nullptr});
    if (first) result = std::move(mine);
  });
  return result;
}

/// For each vertex of a side, its neighbours and their ratings.
inline std::vector<std::map<Index, double>> ratings_by(int side) {
  const EdgeList list = generate(few_ratings);
  const auto users = static_cast<Index>(list.sides[0].size());
  std::vector<std::map<Index, double>> ratings(list.sides[side].size());
  for (const EdgeBlock& block : list.blocks) {
    for (std::size_t i = 0; i < block.edges.size(); ++i) {
      const std::array ends = {block.edges[i].source, block.edges[i].target - users};
      ratings[ends[side]][ends[1 - side]] = block.weights[i];
    }
  }
  return ratings;
}

inline double product(const FactorModel& model, const FactorModel::Side& a, Index i,
                      const FactorModel::Side& b, Index j) {
  const std::size_t rank = model.objective.rank;
  double sum = 0;
  for (std::size_t k = 0; k < rank; ++k)
    sum += double{a.factors[(i * rank) + k]} * b.factors[(j * rank) + k];
  return sum;
}

/// Before it is clipped to the ratings' range.
inline double raw_score(const FactorModel& model, Index user, Index item) {
  return model.objective.mean + model.users.biases[user] + model.items.biases[item] +
         product(model, model.users, user, model.items, item);
}

}  // namespace gasket::test
