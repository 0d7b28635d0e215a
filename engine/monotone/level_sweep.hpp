#pragma once

#include <gasket/engine/frontier.hpp>
#include <gasket/engine/monotone/program.hpp>

#include <array>
#include <bit>

namespace gasket::detail {

/// Steps from a large level, which is the vertices that have one value, over bitmaps. Where it is
/// cheaper than pushing, the other vertices pull, each only until it meets one of the level
/// (Beamer, Asanović and Patterson, 2012).
template <class P>
class LevelSweep {
  using Value = ValueOf<P>;
  using Bits = Array<std::uint64_t>;

 public:
  struct Found {
    std::uint64_t vertices = 0;
    std::uint64_t edges = 0;
  };

  LevelSweep(const Layout& layout, std::span<Value> values, Frontier<Index>& with_replicas)
      : layout_(layout), values_(values), with_replicas_(with_replicas) {}

  /// Whether a level with so many edges repays a pass over all vertices.
  bool suits(std::uint64_t edges) const { return edges >= std::max(values_.size() / 2, samples); }

  /// Tries a pull on a sample of the vertices.
  bool pulling_is_cheaper(Value level, Value term, std::uint64_t edges) const {
    const Adjacency& rows = layout_.shard.neighbours(P::gather_edges);
    std::uint64_t probes = 0;
    for (std::size_t i = 0; i < samples; ++i) {
      const auto vertex = static_cast<Index>(((2 * i) + 1) * values_.size() / (2 * samples));
      if (!better<P>(term, values_[vertex])) continue;
      const auto at_level = [&](Index neighbour) { return values_[neighbour] == level; };
      probes += 1 + (std::ranges::find_if(rows[vertex], at_level) - rows[vertex].begin());
    }
    return probes * values_.size() / samples < edges;
  }

  void mark(Value level) {
    level_.resize(word_count());
    parallel_slices(word_count(), 4 * grain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t word = begin; word < end; ++word) {
        level_[word] = bits_where(word, [level](Value value) { return value == level; });
      }
    });
  }

  /// From the level that has been marked, or that the last step found.
  Found pull(Value term) {
    const Adjacency& rows = layout_.shard.neighbours(P::gather_edges);
    const Index* firsts = layout_.shard.first_neighbours(P::gather_edges).data();
    const auto at_level = [bits = level_.data()](Index vertex) {
      return (bits[vertex / 64] >> vertex % 64 & 1) != 0;
    };
    return improve(term, [&](std::size_t word, std::uint64_t open) {
      std::uint64_t found = 0;
      const auto add_where = [&](std::uint64_t bits, const auto& test) {
        for_each_bit(word, bits,
                     [&](Index vertex) { found |= std::uint64_t{test(vertex)} << vertex % 64; });
      };
      add_where(open, [&](Index vertex) { return at_level(firsts[vertex]); });
      for_each_bit(word, open & ~found,
                   [&](Index vertex) { __builtin_prefetch(rows[vertex].data()); });
      add_where(open & ~found,
                [&](Index vertex) { return std::ranges::any_of(rows[vertex], at_level); });
      return found;
    });
  }

  /// Each thread marks the neighbours in a bitmap of its own, so no cache line changes hands.
  template <class T>
  Found push(Expansion<T>& expansion, Frontier<T>& level, std::uint64_t edges, Value term) {
    const Adjacency& rows = pushed_rows();
    expansion.run(level, edges, [&](bool /*concurrent*/, std::span<const T> items, auto edges_of) {
      Bits& reached = reached_.mine();
      reached.resize(word_count(), 0);
      const auto reach = [bits = reached.data()](const T& /*from*/, Index to,
                                                 std::uint64_t /*position*/) {
        bits[to / 64] |= std::uint64_t{1} << to % 64;
        return false;
      };
      sift_edges(rows, items, edges_of, reach, [](const auto&... /*none passes*/) {});
    });
    return improve(term, [&](std::size_t word, std::uint64_t open) {
      std::uint64_t found = 0;
      reached_.for_each(
          [&](Bits& reached) { found |= reached.empty() ? 0 : std::exchange(reached[word], 0); });
      return found & open;
    });
  }

  /// On all threads, calls `make_visitor()(vertex)` for what the last step found.
  template <class Visit>
  void for_each_found(const Visit& make_visitor) const {
    parallel_slices(word_count(), 4 * grain, [&](std::size_t begin, std::size_t end) {
      const auto visit = make_visitor();
      for (std::size_t word = begin; word < end; ++word) for_each_bit(word, level_[word], visit);
    });
  }

 private:
  static constexpr std::size_t samples = 128;
  static constexpr std::size_t grain = 64;

  std::size_t word_count() const { return slice_count(values_.size(), 64); }
  const Adjacency& pushed_rows() const {
    return layout_.shard.neighbours(opposite(P::gather_edges));
  }

  static void for_each_bit(std::size_t word, std::uint64_t bits, const auto& visit) {
    for (; bits != 0; bits &= bits - 1)
      visit(static_cast<Index>((word * 64) + std::countr_zero(bits)));
  }

  /// Bytes come first, since that loop vectorises. A product then gathers eight of them.
  std::uint64_t bits_where(std::size_t word, const auto& test) const {
    std::array<std::uint8_t, 64> passed{};
    const Value* values = &values_[word * 64];
    const std::size_t count = std::min<std::size_t>(64, values_.size() - (word * 64));
    for (std::size_t i = 0; i < count; ++i) passed[i] = test(values[i]);
    std::uint64_t bits = 0;
    for (const std::uint64_t eight : std::bit_cast<std::array<std::uint64_t, 8>>(passed)) {
      bits = bits >> 8 | (eight * 0x0102'0408'1020'4080 & 0xff00'0000'0000'0000);
    }
    return bits;
  }

  /// Gives `term` to the vertices that `find(word, open)` picks from those that it would improve.
  Found improve(Value term, const auto& find) {
    const Adjacency& rows = pushed_rows();
    next_.resize(word_count());
    std::vector<Found> of_slice(slice_count(word_count(), grain));
    parallel_slices(word_count(), grain, [&](std::size_t begin, std::size_t end) {
      Array<Index>& with_replicas = with_replicas_.mine();
      Found found;
      for (std::size_t word = begin; word < end; ++word) {
        next_[word] =
            find(word, bits_where(word, [term](Value value) { return better<P>(term, value); }));
        found.vertices += std::popcount(next_[word]);
        for_each_bit(word, next_[word], [&](Index vertex) {
          values_[vertex] = term;
          found.edges += rows.degree(vertex);
          if (vertex >= layout_.interior_count) with_replicas.push_back(vertex);
        });
      }
      of_slice[begin / grain] = found;
    });
    level_.swap(next_);
    Found all;
    for (const Found part : of_slice) all = {all.vertices + part.vertices, all.edges + part.edges};
    return all;
  }

  const Layout& layout_;
  std::span<Value> values_;
  Frontier<Index>& with_replicas_;
  Bits level_;
  Bits next_;
  PerThread<Bits> reached_;
};

}  // namespace gasket::detail
