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
#include <bit>

namespace gasket {
namespace {

/// With `by_direction`, a neighbour comes twice in a row if edges run both ways.
Adjacency higher_neighbours(const Graph& graph, const Roster& roster, bool by_direction) {
  const Shard& shard = graph.layout().shard;
  const Adjacency& first = shard.neighbours(by_direction ? Edges::in : Edges::all);
  const Adjacency* second = by_direction ? &shard.neighbours(Edges::out) : nullptr;
  Array<std::uint64_t> order(roster.own_count());
  for_each_vertex(graph, [&](const Vertex& vertex) {
    const auto master = static_cast<Index>(vertex.local());
    order[master] = std::uint64_t{vertex.degree()} << 32 | ~roster.global(master);
  });
  roster.fetch_from_owners(order);
  return make_adjacency(first.size(), [&](Index begin, Index end, Adjacency& rows) {
    std::vector<Index> both;
    for (Index vertex = begin; vertex < end; ++vertex) {
      std::span<const Index> all = first[vertex];
      if (second != nullptr) {
        both.resize(all.size() + second->degree(vertex));
        std::ranges::merge(all, (*second)[vertex], both.begin());
        all = both;
      }
      const auto is_higher = [&, own = order[vertex]](std::size_t i) {
        return order[all[i]] > own;
      };
      sift(0, all.size(), is_higher, [&](std::size_t i) { rows.neighbours.push_back(all[i]); });
      rows.end_row();
    }
  });
}

/// Credits each corner of each triangle with the edges that are opposite: one, or with `Twins`, as
/// many as the lists hold.
template <bool Twins>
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
        if (!Twins && own_.degree(corner) <= few) {
          rare = count_from_few(corner, rows, first, scratch) <= 1;
          return;
        }
        scratch.cells.resize(credits.size(), 0);
        rare = count_from(corner, rows, first, scratch.cells.data()) <= 1;
      });
      progress.advance(end - begin);
    });
    scratch_.for_each([&](Scratch& scratch) {
      for (const auto [node, amount] : std::exchange(scratch.debts, {})) credit(node, amount);
    });
  }

  Column<std::uint64_t> credits;

 private:
  /// The number of edges from the lowest corner, below the credit as the highest corner.
  /// Unmarked cells get credit too, and no one reads it: that is cheaper than a branch.
  using Cell = std::uint32_t;
  static constexpr int mark_bits = 2;
  static constexpr Cell mark_mask = 3;

  /// So many members have four bits each in a word.
  static constexpr std::size_t few = 16;
  static constexpr std::size_t debt_count = 2048;

  struct Debt {
    Index node = 0;
    std::uint64_t amount = 0;
  };

  struct Scratch {
    Array<std::uint8_t> places;  // among the members, from 1
    std::vector<Debt> debts;     // recent credits, by the node's low bits: this saves most atomics
    Array<Cell> cells;
    Array<std::uint64_t> bits;
  };

  /// The row of a middle corner, if it is among `rows`.
  static std::span<const Index> row_of(Index node, const Adjacency& rows, Index first) {
    return node - first < rows.size() ? rows[node - first] : std::span<const Index>();
  }

  void credit(Index node, std::uint64_t amount) {
    if (amount > 0) std::atomic_ref(credits[node]).fetch_add(amount, std::memory_order_relaxed);
  }

  [[gnu::noinline]] bool has_triangle(Index lowest, const Adjacency& rows, Index first,
                                      std::uint64_t* bits) const {
    const std::span<const Index> members = own_[lowest];
    for (const Index member : members) __builtin_prefetch(row_of(member, rows, first).data());
    for (const Index member : members) bits[member / 64] |= std::uint64_t{1} << member % 64;
    std::uint64_t met = 0;
    for (const Index member : members) {
      for (const Index other : row_of(member, rows, first)) met |= bits[other / 64] >> other % 64;
    }
    for (const Index member : members) bits[member / 64] = 0;
    return (met & 1) != 0;
  }

  /// Credits the highest corners in a middle one's row, and then that. Returns the lowest's share.
  static Cell meet_row(Index middle, std::span<const Index> row, Cell* cells) {
    const Cell step = (cells[middle] & mark_mask) << mark_bits;
    Cell for_lowest = 0;
    Cell for_middle = 0;
    Index previous = no_index;
    const auto meet = [&](Index highest) {
      const Cell unless_twin = Twins && std::exchange(previous, highest) == highest ? 0 : ~Cell{0};
      const Cell mark =
          std::exchange(cells[highest], cells[highest] + (step & unless_twin)) & mark_mask;
      for_middle += mark & unless_twin;
      for_lowest += mark != 0 ? 1 : 0;
    };
    // Reading a few neighbours before writing any cell spares the reads from waiting on the writes.
    for (std::array<Index, 8> ahead; row.size() >= ahead.size(); row = row.subspan(ahead.size())) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < ahead.size(); ++i) ahead[i] = row[i];
#pragma GCC unroll 8
      for (const Index highest : ahead) meet(highest);
    }
    for (const Index highest : row) meet(highest);
    cells[middle] += for_middle << mark_bits;
    return Twins ? for_lowest : for_middle;
  }

  /// Returns the credit of the lowest corner. Its members' counts stay in a register, so that no
  /// step of the inner loop writes.
  std::uint64_t count_from_few(Index lowest, const Adjacency& rows, Index first, Scratch& scratch) {
    static constexpr auto units = [] {
      std::array<std::uint64_t, few + 1> of_place{};
      for (std::size_t i = 0; i < few; ++i) of_place[i + 1] = std::uint64_t{1} << (4 * i);
      return of_place;
    }();
    scratch.places.resize(credits.size(), 0);
    scratch.debts.resize(debt_count);
    std::uint8_t* const places = scratch.places.data();
    const auto owe = [&, debts = scratch.debts.data()](Index node, std::uint64_t amount) {
      Debt& debt = debts[node % debt_count];
      if (debt.node != node) credit(std::exchange(debt.node, node), std::exchange(debt.amount, 0));
      debt.amount += amount;
    };
    const std::span<const Index> members = own_[lowest];
    std::array<std::span<const Index>, few> their_rows;
    for (std::size_t i = 0; i < members.size(); ++i) {
      their_rows[i] = row_of(members[i], rows, first);
      __builtin_prefetch(their_rows[i].data());
      places[members[i]] = static_cast<std::uint8_t>(i + 1);
    }
    // A member closes a triangle with each other one at most, so four bits hold both its roles.
    std::uint64_t counts = 0;
    std::uint64_t for_lowest = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      std::uint64_t met = 0;
      for (const Index highest : their_rows[i]) met |= units[places[highest]];
      counts += met + (std::popcount(met) * units[i + 1]);
      for_lowest += std::popcount(met);
    }
    for (const Index member : members) places[member] = 0;
    if (for_lowest == 0) return 0;
    owe(lowest, for_lowest);
    for (std::size_t i = 0; i < members.size(); ++i) owe(members[i], counts >> (4 * i) & 15);
    return for_lowest;
  }

  /// The same for any number of members.
  std::uint64_t count_from(Index lowest, const Adjacency& rows, Index first, Cell* cells) {
    const std::span<const Index> members = own_[lowest];
    const auto is_twin = [&](std::size_t i) {
      return Twins && i > 0 && members[i] == members[i - 1];
    };
    for (std::size_t i = 0; i < members.size(); ++i) {
      cells[members[i]] = is_twin(i) ? 2 : 1;
      __builtin_prefetch(row_of(members[i], rows, first).data());
    }
    std::uint64_t for_lowest = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (!is_twin(i)) for_lowest += meet_row(members[i], row_of(members[i], rows, first), cells);
    }
    credit(lowest, for_lowest);
    for (const Index member : members) credit(member, std::exchange(cells[member], 0) >> mark_bits);
    return for_lowest;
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
