#include <gasket/graph/views.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/base/per_thread.hpp>
#include <gasket/graph/edge_list.hpp>
#include <gasket/graph/place_by_owner.hpp>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace gasket {
namespace {

void count_owners(const Tiles& tiles, std::size_t strip, std::span<Index> counts) {
  std::ranges::fill(counts, 0);
  tiles.for_each_edge(strip, [&](Index owner, Index, std::size_t) { ++counts[owner]; });
}

/// A counting sort of one strip by owner. Calls `place(new position, owner offset, neighbour, old
/// position)` for each edge, and leaves in `ends` where each owner's edges end.
template <class Place>
void sort_by_owner(const Tiles& tiles, std::size_t strip, EdgeIndex first,
                   std::span<EdgeIndex> ends, const Place& place) {
  count_owners(tiles, strip, ends);
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), first);
  place_by_owner(tiles, strip, ends.data(), place);
}

/// The edges of one strip whose neighbours lie in one strip. They stay together when transposed.
struct Run {
  Index neighbour_strip;
  EdgeIndex size;
  EdgeIndex place = 0;  ///< in the transposed strip
};

std::vector<Run> runs_of(const Strips& strips, const Tiles& tiles, Index strip, bool drop_loops) {
  std::vector<Run> runs;
  for (const Tile tile : tiles.of_strip[strip]) {
    std::span<const PackedEdge> rest = tiles.edges.subspan(tile.begin, tile.end - tile.begin);
    while (!rest.empty()) {
      const Index other = strips.holding(tile.first_neighbour + neighbour_offset(rest[0]));
      const auto end = std::ranges::lower_bound(rest, strips.end(other) - tile.first_neighbour, {},
                                                neighbour_offset);
      auto size = end - rest.begin();
      if (drop_loops && other == strip) {
        size -= std::count_if(rest.begin(), end, [&](PackedEdge edge) {
          return tile.first_neighbour + neighbour_offset(edge) ==
                 strips.begin(strip) + owner_offset(edge);
        });
      }
      if (size > 0) runs.push_back({other, static_cast<EdgeIndex>(size)});
      rest = {end, rest.end()};
    }
  }
  return runs;
}

/// Gives each run its place, and returns the transposed tiles.
std::vector<std::vector<Tile>> place_runs(const Strips& strips, std::span<std::vector<Run>> runs) {
  std::vector<EdgeIndex> next(strips.size());
  for (const std::vector<Run>& of_strip : runs) {
    for (const Run& run : of_strip) next[run.neighbour_strip] += run.size;
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), EdgeIndex{0});
  std::vector<std::vector<Tile>> transposed(strips.size());
  for (Index strip = 0; strip < strips.size(); ++strip) {
    const Index first = strips.begin(strip) / tile_span * tile_span;
    for (Run& run : runs[strip]) {
      std::vector<Tile>& tiles = transposed[run.neighbour_strip];
      run.place = next[run.neighbour_strip];
      if (tiles.empty() || tiles.back().first_neighbour != first) {
        tiles.push_back({first, run.place, run.place});
      }
      tiles.back().end = next[run.neighbour_strip] += run.size;
    }
  }
  return transposed;
}

/// Closes up the other edges, and their numbers if there are any.
void remove_loops(std::span<Edge> edges, std::span<EdgeIndex> numbers) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (edges[i].source == edges[i].target) continue;
    if (!numbers.empty()) numbers[kept] = numbers[i];
    edges[kept++] = edges[i];
  }
}

struct TransposeScratch {
  Array<EdgeIndex> row_end;
  Array<Edge> edges;  // from the neighbour to the owner
  Array<EdgeIndex> numbers;
  Array<EdgeIndex> next;
};

}  // namespace

Numbered<Tiles> transpose(const Strips& strips, const Tiles& tiles, bool drop_loops,
                          bool numbered) {
  std::vector<std::vector<Run>> runs(strips.size());
  parallel_tasks(runs.size(), [&](std::size_t strip) {
    runs[strip] = runs_of(strips, tiles, static_cast<Index>(strip), drop_loops);
  });
  Numbered<Tiles> result{.view = {.of_strip = place_runs(strips, runs)}};
  std::size_t total = 0;
  for (Index strip = 0; strip < strips.size(); ++strip) total += result.view.edge_count(strip);
  Array<PackedEdge> packed(total);
  result.numbers.resize(numbered ? total : 0);

  PerThread<TransposeScratch> scratches;
  parallel_tasks(strips.size(), [&](std::size_t strip) {
    TransposeScratch& scratch = scratches.mine();
    const EdgeIndex count = tiles.edge_count(strip);
    const std::span<Edge> edges = first_of(scratch.edges, count);
    const std::span<EdgeIndex> numbers = first_of(scratch.numbers, numbered ? count : 0);
    const Index first = strips.begin(strip);
    sort_by_owner(tiles, strip, 0, first_of(scratch.row_end, strips.width(strip)),
                  [&](EdgeIndex place, Index owner, Index neighbour, EdgeIndex number) {
                    edges[place] = {neighbour, first + owner};
                    if (numbered) numbers[place] = number;
                  });
    const std::span<EdgeIndex> next = first_of(scratch.next, strips.size());
    EdgeIndex kept = 0;
    for (const Run& run : runs[strip]) {
      next[run.neighbour_strip] = run.place;
      kept += run.size;
    }
    if (kept < count) remove_loops(edges, numbers);
    const auto read = [&](std::size_t i) {
      const Index other = strips.holding(edges[i].source);
      return std::tuple(other, pack_edge(edges[i].source - strips.begin(other), edges[i].target),
                        i);
    };
    scatter_items(
        0, kept, read, [next](const auto& edge) { return next[std::get<0>(edge)]++; },
        [&](EdgeIndex place, const auto& edge) {
          packed[place] = std::get<1>(edge);
          if (numbered) result.numbers[place] = numbers[std::get<2>(edge)];
        });
  });
  result.view.edges = SharedArray(std::move(packed));
  return result;
}

Numbered<Rows> rows_of(const Strips& strips, const Tiles& tiles, std::span<const EdgeIndex> numbers,
                       bool numbered) {
  Numbered<Rows> result;
  Rows& rows = result.view;
  rows.begin.resize(std::size_t{strips.vertex_count()} + 1);
  rows.begin[0] = 0;
  rows.neighbours.resize(tiles.edges.size());
  result.numbers.resize(numbered ? tiles.edges.size() : 0);
  std::vector<EdgeIndex> first(strips.size());
  for (Index strip = 1; strip < strips.size(); ++strip) {
    first[strip] = first[strip - 1] + tiles.edge_count(strip - 1);
  }
  parallel_tasks(strips.size(), [&](std::size_t strip) {
    const auto ends = std::span(rows.begin).subspan(strips.begin(strip) + 1, strips.width(strip));
    sort_by_owner(tiles, strip, first[strip], ends,
                  [&](EdgeIndex place, Index, Index neighbour, EdgeIndex position) {
                    rows.neighbours[place] = neighbour;
                    if (numbered) {
                      result.numbers[place] = numbers.empty() ? position : numbers[position];
                    }
                  });
  });
  return result;
}

Array<Index> count_as_owner(const Strips& strips, const Tiles& tiles) {
  Array<Index> counts(strips.vertex_count());
  parallel_tasks(strips.size(), [&](std::size_t strip) {
    count_owners(tiles, strip, std::span(counts).subspan(strips.begin(strip), strips.width(strip)));
  });
  return counts;
}

Array<Index> count_as_neighbour(const Strips& strips, const Tiles& tiles) {
  // One task for each column of tiles, so that no two threads count the same vertex.
  std::vector<std::vector<Tile>> columns(slice_count(strips.vertex_count(), tile_span));
  for (const std::vector<Tile>& of_strip : tiles.of_strip) {
    for (const Tile tile : of_strip) columns[tile.first_neighbour / tile_span].push_back(tile);
  }
  Array<Index> counts(strips.vertex_count());
  parallel_slices(counts.size(), tile_span, [&](std::size_t begin, std::size_t end) {
    Index* column = &counts[begin];
    std::fill_n(column, end - begin, 0);
    for (const Tile tile : columns[begin / tile_span]) {
      for (const PackedEdge edge : tiles.edges.subspan(tile.begin, tile.end - tile.begin)) {
        ++column[neighbour_offset(edge)];
      }
    }
  });
  return counts;
}

}  // namespace gasket
