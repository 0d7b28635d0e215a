#include <gasket/graph/adjacency.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/per_thread.hpp>
#include <gasket/base/random.hpp>
#include <gasket/graph/place_by_owner.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace gasket {
namespace {

/// Where each strip's edges start if none is dropped, and then the end.
std::vector<std::uint64_t> strip_starts(const Strips& strips, std::span<const NumberedTiles> sets) {
  std::vector<std::uint64_t> starts(strips.size() + 1);
  for (Index strip = 0; strip < strips.size(); ++strip) {
    starts[strip + 1] = starts[strip];
    for (const NumberedTiles& set : sets) starts[strip + 1] += set.tiles->edge_count(strip);
  }
  return starts;
}

/// Sets `next[owner offset]` to the place of each owner's first edge.
void place_rows(std::span<const NumberedTiles> sets, std::size_t strip, std::uint64_t first,
                std::span<std::uint64_t> next) {
  std::ranges::fill(next, 0);
  for (const NumberedTiles& set : sets) {
    set.tiles->for_each_edge(strip, [&](Index owner, Index, std::size_t) { ++next[owner]; });
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), first);
}

/// Without a branch to miss, and from both ends, as each step has to wait for the one before.
void merge_edges(std::span<const PackedEdge> a, std::span<const PackedEdge> b,
                 std::span<PackedEdge> merged) {
  while (!a.empty() && !b.empty()) {
    const std::size_t steps = std::min(a.size(), b.size());
    std::size_t front = 0;  // how many of a's each end has taken
    std::size_t back = 0;
    for (std::size_t step = 0; step < steps; ++step) {
      const PackedEdge low_a = a[front];
      const PackedEdge low_b = b[step - front];
      const PackedEdge high_a = a[a.size() - 1 - back];
      const PackedEdge high_b = b[b.size() - 1 - (step - back)];
      merged[step] = std::min(low_a, low_b);
      merged[merged.size() - 1 - step] = std::max(high_a, high_b);
      front += low_a <= low_b ? 1 : 0;
      back += high_a > high_b ? 1 : 0;
    }
    a = a.subspan(front, a.size() - front - back);
    b = b.subspan(steps - front, b.size() - (2 * steps - front - back));
    merged = merged.subspan(steps, merged.size() - (2 * steps));
  }
  std::ranges::copy(a.empty() ? b : a, merged.begin());
}

/// Calls `visit(edges, tile)` for a strip's tiles in both sets, by rising neighbour. Two that have
/// the same neighbours come as one.
template <class Visit>
void for_each_merged(const Tiles& first, const Tiles& second, std::size_t strip,
                     Array<PackedEdge>& scratch, const Visit& visit) {
  std::array<std::span<const Tile>, 2> tiles = {first.of_strip[strip], second.of_strip[strip]};
  const auto start = [&](int set) {
    return tiles[set].empty() ? no_index : tiles[set][0].first_neighbour;
  };
  while (!tiles[0].empty() || !tiles[1].empty()) {
    const Index base = std::min(start(0), start(1));
    const auto take = [&](int set, const Tiles& from) -> std::span<const PackedEdge> {
      if (start(set) != base) return {};
      const Tile tile = std::exchange(tiles[set], tiles[set].subspan(1))[0];
      return from.edges.subspan(tile.begin, tile.end - tile.begin);
    };
    const std::span<const PackedEdge> a = take(0, first);
    const std::span<const PackedEdge> b = take(1, second);
    const std::span<PackedEdge> merged = first_of(scratch, a.size() + b.size());
    merge_edges(a, b, merged);
    visit(merged.data(), Tile{base, 0, static_cast<EdgeIndex>(merged.size())});
  }
}

/// Closes up the sorted rows of a strip, which start at `first`, over their loops and repeats.
void drop_repeats(Index* neighbours, std::uint64_t first, Index vertex,
                  std::span<std::uint64_t> ends) {
  std::uint64_t kept = first;
  for (std::uint64_t& end : ends) {
    for (Index previous = no_index; first < end; ++first) {
      const Index neighbour = neighbours[first];
      neighbours[kept] = neighbour;
      kept += neighbour != previous && neighbour != vertex ? 1 : 0;
      previous = neighbour;
    }
    end = kept;
    ++vertex;
  }
}

std::span<std::uint64_t> row_ends(Adjacency& rows, const Strips& strips, std::size_t strip) {
  return std::span(rows.begin).subspan(strips.begin(strip) + 1, strips.width(strip));
}

}  // namespace

void Adjacency::copy_row(const Adjacency& other, Index vertex) {
  const auto append = [&](auto& to, const auto& from) {
    to.insert(to.end(), from.data() + other.begin[vertex], from.data() + other.begin[vertex + 1]);
  };
  append(neighbours, other.neighbours);
  if (!other.weights.empty()) append(weights, other.weights);
  end_row();
}

Adjacency make_adjacency(Index count,
                         const std::function<void(Index, Index, Adjacency&)>& add_rows) {
  const std::size_t grain = std::clamp<std::size_t>(count / 256, 16, 2048);
  std::vector<Adjacency> pieces(slice_count(count, grain));
  PerThread<Adjacency> scratch;
  parallel_slices(count, grain, [&](std::size_t begin, std::size_t end) {
    Adjacency& rows = scratch.mine();
    rows.begin.resize(1);
    rows.neighbours.clear();
    rows.weights.clear();
    add_rows(static_cast<Index>(begin), static_cast<Index>(end), rows);
    pieces[begin / grain] = rows;
  });
  std::vector<std::uint64_t> starts = {0};
  starts.reserve(pieces.size() + 1);
  bool weighted = false;
  for (const Adjacency& piece : pieces) {
    starts.push_back(starts.back() + piece.neighbours.size());
    weighted = weighted || !piece.weights.empty();
  }
  Adjacency all;
  all.begin.resize(std::size_t{count} + 1);
  all.neighbours.resize(starts.back());
  all.weights.resize(weighted ? starts.back() : 0);
  parallel_tasks(pieces.size(), [&](std::size_t i) {
    const Adjacency piece = std::move(pieces[i]);
    for (Index row = 1; row <= piece.size(); ++row) {
      all.begin[(i * grain) + row] = starts[i] + piece.begin[row];
    }
    std::ranges::copy(piece.neighbours, all.neighbours.data() + starts[i]);
    if (weighted) std::ranges::copy(piece.weights, all.weights.data() + starts[i]);
  });
  return all;
}

Adjacency distinct_neighbours(const Strips& strips, std::span<const NumberedTiles> sets) {
  const std::vector<std::uint64_t> starts = strip_starts(strips, sets);
  Adjacency rows;
  rows.begin.resize(std::size_t{strips.vertex_count()} + 1);
  rows.neighbours.resize(starts.back());
  Index* neighbours = rows.neighbours.data();
  PerThread<Array<PackedEdge>> scratch;
  parallel_tasks(strips.size(), [&](std::size_t strip) {
    const std::span<std::uint64_t> next = row_ends(rows, strips, strip);
    place_rows(sets, strip, starts[strip], next);
    const auto place_tile = [&](const PackedEdge* edges, Tile tile) {
      place_by_owner(edges, tile, next.data(),
                     [neighbours](auto place, Index, Index neighbour, auto) {
                       neighbours[place] = neighbour;
                     });
    };
    if (sets.size() == 1) {
      for (const Tile tile : sets[0].tiles->of_strip[strip])
        place_tile(sets[0].tiles->edges.data(), tile);
    } else {
      for_each_merged(*sets[0].tiles, *sets[1].tiles, strip, scratch.mine(), place_tile);
    }
    drop_repeats(neighbours, starts[strip], strips.begin(strip), next);
  });
  for (Index strip = 0; strip < strips.size(); ++strip) {
    const std::uint64_t place = rows.begin[strips.begin(strip)];
    if (place == starts[strip]) continue;
    const std::uint64_t kept = rows.begin[strips.end(strip)] - starts[strip];
    std::memmove(neighbours + place, neighbours + starts[strip], kept * sizeof(Index));
    for (std::uint64_t& end : row_ends(rows, strips, strip)) end -= starts[strip] - place;
  }
  rows.neighbours.resize(rows.begin.back());
  return rows;
}

Adjacency weighted_neighbours(const Strips& strips, std::span<const NumberedTiles> sets,
                              std::span<const double> weights) {
  const std::vector<std::uint64_t> starts = strip_starts(strips, sets);
  Adjacency rows;
  rows.begin.resize(std::size_t{strips.vertex_count()} + 1);
  rows.neighbours.resize(starts.back());
  rows.weights.resize(weights.empty() ? 0 : starts.back());
  parallel_tasks(strips.size(), [&](std::size_t strip) {
    const std::span<std::uint64_t> next = row_ends(rows, strips, strip);
    place_rows(sets, strip, starts[strip], next);
    for (const NumberedTiles& set : sets) {
      place_by_owner(*set.tiles, strip, next.data(),
                     [&](std::uint64_t place, Index, Index neighbour, std::size_t position) {
                       rows.neighbours[place] = neighbour;
                       if (weights.empty()) return;
                       rows.weights[place] =
                           weights[set.numbers.empty() ? position : set.numbers[position]];
                     });
    }
  });
  return rows;
}

LightEdges light_edges(const Adjacency& all) {
  constexpr std::size_t for_each_vertex = 5;
  const std::size_t wanted = for_each_vertex * all.size();
  if (all.weights.size() <= 3 * wanted) return {};
  std::array<double, 1024> sample;
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = all.weights[mix(i) % all.weights.size()];
  std::ranges::sort(sample);
  const double heavy_from = sample[sample.size() * wanted / all.weights.size()];
  if (heavy_from == sample[0]) return {};
  const auto add_rows = [&](Index begin, Index end, Adjacency& rows) {
    for (Index vertex = begin; vertex < end; ++vertex) {
      for (std::uint64_t i = all.begin[vertex]; i < all.begin[vertex + 1]; ++i) {
        if (all.weights[i] >= heavy_from) continue;
        rows.neighbours.push_back(all.neighbours[i]);
        rows.weights.push_back(all.weights[i]);
      }
      rows.end_row();
    }
  };
  return {make_adjacency(all.size(), add_rows), heavy_from};
}

}  // namespace gasket
