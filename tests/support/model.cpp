#include "support/model.hpp"

#include <gasket/base/random.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <numeric>

namespace gasket::test {
namespace {

struct Placed {
  std::pair<Index, Index> ends;
  double weight;
  bool turned;
  std::size_t line;
};

ModelEdge merged(std::span<const Placed> repeats) {
  const double last = repeats.back().weight;
  ModelEdge edge = {repeats[0].ends.first, repeats[0].ends.second, 0, last, last};
  std::map<double, std::array<int, 2>> times_each_way;
  for (const Placed& repeat : repeats) ++times_each_way[repeat.weight][repeat.turned ? 1 : 0];
  for (const auto& [weight, times] : times_each_way) {
    edge.sum += weight * std::max(times[0], times[1]);
    edge.least = std::min(edge.least, weight);
  }
  return edge;
}

/// Bellman and Ford's method: passes `offer(value, arc)` along every arc until nothing falls.
template <class T, class Offer>
std::vector<T> relaxed(std::vector<T> values, const std::vector<Arc>& arcs, const Offer& offer) {
  for (bool fell = true; std::exchange(fell, false);) {
    for (const Arc& arc : arcs) {
      const T offered = offer(values[arc.vertex], arc);
      fell = fell || offered < values[arc.neighbour];
      values[arc.neighbour] = std::min(values[arc.neighbour], offered);
    }
  }
  return values;
}

}  // namespace

Model::Model(std::vector<Listing> lines, EdgeTraits kind, std::vector<std::uint64_t> more_vertices)
    : traits(kind), listings(std::move(lines)), ids(std::move(more_vertices)) {
  for (const Listing& listing : listings) ids.insert(ids.end(), {listing.source, listing.target});
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<Placed> placed;
  for (const auto [source, target, weight] : listings) {
    const bool turned = !traits.directed && source > target;
    placed.push_back({{index_of(turned ? target : source), index_of(turned ? source : target)},
                      weight,
                      turned,
                      placed.size()});
  }
  std::ranges::sort(placed, {}, [](const Placed& edge) { return std::pair(edge.ends, edge.line); });
  for (auto first = placed.begin(), last = first; first != placed.end(); first = last) {
    ++last;
    while (!traits.keep_repeats && last != placed.end() && last->ends == first->ends) ++last;
    edges.push_back(traits.weighted ? merged({first, last})
                                    : ModelEdge{first->ends.first, first->ends.second});
  }
  if (traits.keep_repeats) std::sort(edges.begin(), edges.end());
}

Index Model::index_of(std::uint64_t id) const {
  return static_cast<Index>(std::ranges::lower_bound(ids, id) - ids.begin());
}

std::vector<Arc> Model::arcs(Edges directions) const {
  std::vector<Arc> found;
  for (const ModelEdge& edge : edges) {
    if (!traits.directed || directions != Edges::out) {
      found.push_back({edge.target, edge.source, false, &edge});
    }
    if (traits.directed ? directions != Edges::in : edge.source != edge.target) {
      found.push_back({edge.source, edge.target, true, &edge});
    }
  }
  return found;
}

std::vector<double> Model::distances(Index source, bool weighted) const {
  std::vector<double> first(size(), std::numeric_limits<double>::infinity());
  first[source] = 0;
  return relaxed(first, arcs(Edges::out), [&](double distance, const Arc& arc) {
    return distance + (weighted ? arc.edge->least : 1);
  });
}

std::vector<Index> Model::least_reaching(Edges directions) const {
  std::vector<Index> first(size());
  std::iota(first.begin(), first.end(), 0);
  return relaxed(first, arcs(directions), [](Index least, const Arc& /*arc*/) { return least; });
}

Model random_model(std::uint64_t seed, Index vertices, std::size_t listings, EdgeTraits traits) {
  Random random(seed);
  std::vector<std::uint64_t> ids(vertices);
  for (std::uint64_t& id : ids) id = random();
  const auto draw = [&] {
    return ids[static_cast<Index>(random.real() * random.real() * vertices)];
  };
  std::vector<Listing> lines;
  while (lines.size() < listings) {
    Listing line = {draw(), draw()};
    const std::uint64_t kind = random() % 16;
    if (kind == 0) line.target = line.source;
    if (kind >= 12 && !lines.empty()) line = lines[random() % lines.size()];
    if (kind >= 14) std::swap(line.source, line.target);
    if (traits.weighted && (kind < 12 || kind % 2 == 0)) line.weight = 0.25 * (random() % 9);
    lines.push_back(line);
  }
  return Model(std::move(lines), traits, std::move(ids));
}

Model path_model(Index vertices) {
  std::vector<Listing> lines;
  for (Index vertex = 1; vertex < vertices; ++vertex) lines.push_back({vertex - 1, vertex});
  return Model(std::move(lines));
}

std::vector<ModelEdge> edges_of(const Shard& shard, std::span<const Index> indices) {
  std::vector<ModelEdge> edges;
  const auto weight = [&](Merge merge, std::size_t number) {
    return shard.stored().traits.weighted ? shard.weights(merge)[number] : 1;
  };
  for (Index strip = 0; strip < shard.strips().size(); ++strip) {
    shard.tiles(Edges::in).for_each_edge(strip, [&](Index offset, Index source, std::size_t i) {
      edges.push_back({indices[source], indices[shard.strips().begin(strip) + offset],
                       weight(Merge::sum, i), weight(Merge::least, i), weight(Merge::last, i)});
    });
  }
  std::sort(edges.begin(), edges.end());
  return edges;
}

Shard shard_of(const Model& model, std::span<const Index> indices) {
  std::vector<Index> local_of(model.size());
  for (Index local = 0; local < model.size(); ++local) local_of[indices[local]] = local;
  // The blocks come last first, since only their positions may order them.
  std::vector<EdgeBlock> blocks(5);
  std::vector<Index> degrees(model.size());
  for (std::size_t i = 0; i < model.listings.size(); ++i) {
    const std::size_t position = i * blocks.size() / model.listings.size();
    EdgeBlock& block = blocks[blocks.size() - 1 - position];
    const auto [source, target, weight] = model.listings[i];
    block.position = position;
    block.edges.push_back({model.index_of(source), model.index_of(target)});
    if (model.traits.weighted) block.weights.push_back(weight);
    ++degrees[local_of[block.edges.back().target]];
  }
  return Shard(
      store_edges(std::move(blocks), local_of, Strips::for_degrees(degrees), model.traits));
}

std::vector<Index> shuffled(Index count, std::uint64_t seed) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, Random(seed));
  return numbers;
}

}  // namespace gasket::test
