// Triangles, each found once from its corner of least degree (Chiba and Nishizeki, 1985). A vertex
// lists only its neighbours of higher degree, so no list is longer than the root of twice the
// edges. Its master marks that list, and looks for marks in the lists of those neighbours, which it
// borrows from other workers a batch at a time.

#include <gasket/toolkits/triangles.hpp>

#include <gasket/base/per_thread.hpp>
#include <gasket/engine/frontier.hpp>
#include <gasket/engine/operations.hpp>
#include <gasket/engine/recording.hpp>
#include <gasket/toolkits/degrees.hpp>
#include <gasket/toolkits/support/roster.hpp>

#include <atomic>

namespace gasket {
namespace {

/// With `by_direction`, a neighbour weighs 2 if edges run both ways, and otherwise 1.
Adjacency higher_neighbours(const Graph& graph, const Roster& roster, bool by_direction) {
  const Shard& shard = graph.layout().shard;
  const Adjacency& all = shard.neighbours(Edges::all);
  const Adjacency& in = by_direction ? shard.neighbours(Edges::in) : all;
  const Adjacency& out = by_direction ? shard.neighbours(Edges::out) : all;
  Array<std::uint64_t> order(roster.own_count());
  for_each_vertex(graph, [&](const Vertex& vertex) {
    const auto master = static_cast<Index>(vertex.local());
    order[master] = std::uint64_t{vertex.degree()} << 32 | ~roster.global(master);
  });
  roster.fetch_from_owners(order);
  return make_adjacency(all.size(), [&](Index begin, Index end, Adjacency& rows) {
    for (Index vertex = begin; vertex < end; ++vertex) {
      const auto is_higher = [&, own = order[vertex]](std::uint64_t i) {
        return order[all.neighbours[i]] > own;
      };
      sift(all.begin[vertex], all.begin[vertex + 1], is_higher,
           [&](std::uint64_t i) { rows.neighbours.push_back(all.neighbours[i]); });
      rows.end_row();
      if (!by_direction) continue;
      for (const Index neighbour : rows[vertex - begin]) {
        const bool mutual = std::ranges::binary_search(in[vertex], neighbour) &&
                            std::ranges::binary_search(out[vertex], neighbour);
        rows.weights.push_back(mutual ? 2 : 1);
      }
    }
  });
}

/// Credits each corner of each triangle with the weight of the edge that is opposite.
template <bool Weighted>
class Counter {
 public:
  Counter(const Adjacency& own_rows, Index node_count) : credits(node_count), own_(own_rows) {}

  /// Finds the triangles whose middle corners have these rows, of which the first is `first`'s.
  void count(const Adjacency& rows, Index first, const Progress& progress) {
    parallel_slices(own_.size(), 1024, [&](std::size_t begin, std::size_t end) {
      Scratch& scratch = scratch_.mine();
      scratch.bits.resize(slice_count(credits.size(), 64), 0);
      // Where triangles are rare, it pays to look for any before counting them.
      bool rare = false;
      const auto has_a_pair = [&](Index corner) { return own_.degree(corner) > 1; };
      sift(begin, end, has_a_pair, [&](Index corner) {
        if (rare && !has_triangle(corner, rows, first, scratch.bits.data())) return;
        scratch.cells.resize(credits.size(), 0);
        rare = count_from(corner, rows, first, scratch.cells.data()) <= 1;
      });
      progress.advance(end - begin);
    });
  }

  Column<std::uint64_t> credits;

 private:
  /// The weight of the edge from the lowest corner, or 0, below the credit as the highest corner.
  /// Unmarked cells get credit too, and no one reads it: that is cheaper than a branch.
  using Cell = std::uint32_t;
  static constexpr int mark_bits = 2;
  static constexpr Cell mark_mask = 3;

  struct Scratch {
    Array<Cell> cells;
    Array<std::uint64_t> bits;
  };

  static Cell weight(const Adjacency& rows, std::uint64_t position) {
    return Weighted ? static_cast<Cell>(rows.weights[position]) : 1;
  }

  void credit(Index node, std::uint64_t amount) {
    if (amount > 0) std::atomic_ref(credits[node]).fetch_add(amount, std::memory_order_relaxed);
  }

  [[gnu::noinline]] bool has_triangle(Index lowest, const Adjacency& rows, Index first,
                                      std::uint64_t* bits) const {
    const std::span<const Index> members = own_[lowest];
    const auto row_of = [&](Index member) {
      return member - first < rows.size() ? rows[member - first] : std::span<const Index>();
    };
    for (const Index member : members) __builtin_prefetch(row_of(member).data());
    for (const Index member : members) bits[member / 64] |= std::uint64_t{1} << member % 64;
    std::uint64_t met = 0;
    for (const Index member : members) {
      for (const Index other : row_of(member)) met |= bits[other / 64] >> other % 64;
    }
    for (const Index member : members) bits[member / 64] = 0;
    return (met & 1) != 0;
  }

  /// Returns the credit of the lowest corner.
  std::uint64_t count_from(Index lowest, const Adjacency& rows, Index first, Cell* cells) {
    const std::uint64_t begin = own_.begin[lowest];
    const std::uint64_t end = own_.begin[lowest + 1];
    const Index* members = own_.neighbours.data();
    const Index* neighbours = rows.neighbours.data();
    for (std::uint64_t i = begin; i < end; ++i) {
      cells[members[i]] = weight(own_, i);
      if (members[i] - first < rows.size()) __builtin_prefetch(rows[members[i] - first].data());
    }
    std::uint64_t opposite_lowest = 0;
    for (std::uint64_t i = begin; i < end; ++i) {
      const Index middle = members[i] - first;
      if (middle >= rows.size()) continue;
      const Cell step = weight(own_, i) << mark_bits;
      const std::uint64_t last = rows.begin[middle + 1];
      Cell opposite_middle = 0;
      const auto meet = [&](std::uint64_t k, Index highest) {
        const Cell mark = std::exchange(cells[highest], cells[highest] + step) & mark_mask;
        opposite_middle += mark;
        if constexpr (Weighted) opposite_lowest += mark != 0 ? weight(rows, k) : 0;
      };
      std::uint64_t k = rows.begin[middle];
      // Reading a few neighbours before writing any cell spares the reads from waiting on the
      // writes.
      for (std::array<Index, 8> ahead; k + ahead.size() <= last; k += ahead.size()) {
#pragma GCC unroll 8
        for (std::size_t j = 0; j < ahead.size(); ++j) ahead[j] = neighbours[k + j];
#pragma GCC unroll 8
        for (std::size_t j = 0; j < ahead.size(); ++j) meet(k + j, ahead[j]);
      }
      for (; k < last; ++k) meet(k, neighbours[k]);
      if constexpr (!Weighted) opposite_lowest += opposite_middle;
      cells[members[i]] += opposite_middle << mark_bits;
    }
    credit(lowest, opposite_lowest);
    for (std::uint64_t i = begin; i < end; ++i) {
      credit(members[i], std::exchange(cells[members[i]], 0) >> mark_bits);
    }
    return opposite_lowest;
  }

  const Adjacency& own_;
  PerThread<Scratch> scratch_;
};

template <bool ByDirection>
VertexData<std::uint64_t> count_opposite_edges(const Graph& graph, const RunOptions& options) {
  Recording recording(graph.cluster(), options);
  Roster roster(graph);
  Adjacency made;
  // Where no vertex has many edges, their own direction serves as well as an order by degree.
  const bool as_stored = !graph.directed() && graph.cluster().size() == 1 &&
                         reduce_vertices<Max<Index>>(
                             graph, [](const Vertex& vertex) { return vertex.degree(); }) <= 32;
  const Adjacency& rows = as_stored ? graph.layout().shard.stored_neighbours(Edges::in) : made;
  if (!as_stored) made = roster.join_rows_at_owners(higher_neighbours(graph, roster, ByDirection));
  Counter<ByDirection> counter(rows, roster.size());
  counter.count(rows, 0, options.progress);
  recording.superstep(roster.own_count());

  if (graph.cluster().size() > 1) {
    const std::uint64_t batch_size = 1024 + (graph.edge_count() / graph.cluster().size() / 2);
    Array<Index> lengths(rows.size());
    parallel_each(rows.size(),
                  [&](Index node) { lengths[node] = static_cast<Index>(rows.degree(node)); });
    roster.fetch_from_owners(lengths);
    for (Index next = roster.own_count(); all_reduce(graph.cluster(), roster.size() - next) > 0;) {
      const Index first = next;
      for (std::uint64_t size = 0; next < roster.size() && size < batch_size; ++next) {
        size += lengths[next];
      }
      counter.count(roster.fetch_rows(rows, first, next), first, options.progress);
      recording.superstep(roster.own_count());
    }
  }
  roster.merge_in_place(std::span(counter.credits));
  recording.finish();
  VertexData<std::uint64_t> credits;
  credits.local = std::move(counter.credits);
  credits.local.shorten(roster.own_count());
  return credits;
}

}  // namespace

VertexData<std::uint64_t> triangles(const Graph& graph, const RunOptions& options) {
  return count_opposite_edges<false>(graph, options);
}

VertexData<double> lcc(const Graph& graph, const RunOptions& options) {
  const VertexData<std::uint64_t> among = graph.directed()
                                              ? count_opposite_edges<true>(graph, options)
                                              : count_opposite_edges<false>(graph, options);
  const double ways = graph.directed() ? 1 : 2;
  const VertexData<Index> degrees = distinct_degrees(graph);
  return map_vertices(graph, [&](const Vertex& vertex) {
    const double k = degrees[vertex];
    return k < 2 ? 0 : ways * static_cast<double>(among[vertex]) / (k * (k - 1));
  });
}

}  // namespace gasket
