#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "support/model.hpp"

// The analytics straight from their definitions, by other methods than the toolkit's.

namespace gasket::test {

using Sets = std::vector<std::set<Index>>;

inline Sets distinct(const Model& model, Edges directions) {
  Sets sets(model.size());
  for (const Arc& arc : model.arcs(directions)) {
    if (arc.vertex != arc.neighbour) sets[arc.vertex].insert(arc.neighbour);
  }
  return sets;
}

/// For each vertex, the ordered pairs of its neighbours that have an edge in `directions`.
inline std::vector<std::uint64_t> linked_pairs(const Model& model, Edges directions) {
  const Sets around = distinct(model, Edges::all);
  const Sets links = distinct(model, directions);
  std::vector<std::uint64_t> counts(model.size());
  for (Index vertex = 0; vertex < model.size(); ++vertex) {
    for (const Index a : around[vertex]) {
      for (const Index b : links[a]) counts[vertex] += around[vertex].count(b);
    }
  }
  return counts;
}

/// As the fixed point of h-indices.
inline std::vector<Index> serial_cores(const Model& model) {
  const Sets around = distinct(model, Edges::all);
  std::vector<Index> cores(model.size(), model.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (Index vertex = 0; vertex < model.size(); ++vertex) {
      const auto as_deep = [&](Index other) { return cores[other] >= cores[vertex]; };
      for (; std::ranges::count_if(around[vertex], as_deep) < cores[vertex]; changed = true) {
        cores[vertex] = std::min<Index>(cores[vertex] - 1, around[vertex].size());
      }
    }
  }
  return cores;
}

inline std::vector<Index> serial_labels(const Model& model, int rounds) {
  std::vector<Index> labels(model.size());
  std::iota(labels.begin(), labels.end(), 0);
  for (int round = 0; round < rounds; ++round) {
    std::vector<std::map<Index, int>> votes(model.size());
    for (const Arc& arc : model.arcs(Edges::all)) ++votes[arc.vertex][labels[arc.neighbour]];
    for (Index vertex = 0; vertex < model.size(); ++vertex) {
      const auto most =
          std::ranges::max_element(votes[vertex], {}, [](auto vote) { return vote.second; });
      if (most != votes[vertex].end()) labels[vertex] = most->first;
    }
  }
  return labels;
}

/// The hops and the number of shortest paths between all pairs.
struct AllPairs {
  explicit AllPairs(const Model& model)
      : size(model.size()),
        hops(size, std::vector<Index>(size, no_index)),
        paths(size, std::vector<double>(size)) {
    const Sets next = distinct(model, Edges::out);
    for (Index source = 0; source < size; ++source) {
      hops[source][source] = 0;
      paths[source][source] = 1;
      std::vector<Index> queue = {source};
      for (std::size_t i = 0; i < queue.size(); ++i) {
        for (const Index to : next[queue[i]]) {
          if (hops[source][to] < hops[source][queue[i]] + 1) continue;
          if (hops[source][to] == no_index) queue.push_back(to);
          hops[source][to] = hops[source][queue[i]] + 1;
          paths[source][to] += paths[source][queue[i]];
        }
      }
    }
  }

  Index least_in_strong_component(Index vertex) const {
    Index least = 0;
    while (paths[vertex][least] == 0 || paths[least][vertex] == 0) ++least;
    return least;
  }

  /// Over ordered pairs.
  double betweenness(Index via) const {
    double sum = 0;
    for (Index from = 0; from < size; ++from) {
      for (Index to = 0; to < size; ++to) {
        const double through = paths[from][via] * paths[via][to];
        if (from == via || to == via || through == 0) continue;
        if (hops[from][via] + hops[via][to] == hops[from][to]) sum += through / paths[from][to];
      }
    }
    return sum;
  }

  Index size;
  std::vector<std::vector<Index>> hops;
  std::vector<std::vector<double>> paths;
};

inline double serial_modularity(const Model& model, const std::vector<Index>& labels, bool weighted,
                                double resolution) {
  std::vector<double> volumes(model.size());
  double inside = 0;
  double total = 0;
  for (const ModelEdge& edge : model.edges) {
    const double weight = weighted ? edge.sum : 1;
    volumes[labels[edge.source]] += weight;
    volumes[labels[edge.target]] += weight;
    inside += labels[edge.source] == labels[edge.target] ? 2 * weight : 0;
    total += 2 * weight;
  }
  for (const double volume : volumes) inside -= resolution * volume * volume / total;
  return inside / total;
}

}  // namespace gasket::test
