#pragma once

#include <gasket/engine/frontier.hpp>
#include <gasket/engine/monotone/program.hpp>

#include <array>
#include <atomic>
#include <bit>

// A monotone program on one shard. Improved vertices wait in a far bucket. Each step moves the best
// of them to the near bucket, as in the stepping algorithms of Dong, Gu, Sun and Zhang (2021), and
// passes their values on. It pushes along their edges or, where all have one value and that is
// cheaper, lets the other vertices pull, each only until it meets one of them (Beamer, Asanović and
// Patterson, 2012).

namespace gasket::detail {

template <class P>
class Spreading {
  using Value = ValueOf<P>;

 public:
  struct Work {
    std::uint64_t vertices = 0;
    std::uint64_t edges = 0;
  };

  Spreading(const Graph& graph, const P& program)
      : values(graph.layout().local_count(), worst),
        program_(program),
        layout_(graph.layout()),
        table_(graph, layout_),
        rows_(pushed_rows(layout_.shard)),
        expansion_(rows_) {
    parallel_slices(layout_.master_count, light_grain, [&](std::size_t begin, std::size_t end) {
      Sink sink = my_sink();
      for (std::size_t master = begin; master < end; ++master) {
        const Value first = program.initial(Vertex(table_, master));
        if (!better<P>(first, worst)) continue;
        values[master] = first;
        sink.add({static_cast<Index>(master), first});
      }
    });
  }

  bool done() const { return far_.empty(); }

  /// Takes a value from another worker, and returns whether it is an improvement.
  bool offer(Index vertex, Value value) {
    if (!better<P>(value, values[vertex])) return false;
    values[vertex] = value;
    far_.mine().push_back({vertex, value});
    one_value_ = false;
    return true;
  }

  Work step() {
    one_value_ ? near_.swap(far_) : fill_near();
    const Survey survey = survey_near();
    const bool level = IgnoresEdge<P> && survey.best == survey.worst;
    one_value_ = level && far_.empty();
    if (level && pulling_is_cheaper(survey)) {
      pull(survey.best);
    } else {
      push(survey, level);
    }
    Work work = {near_.size(), survey.edges};
    again_.for_each([&](Continuation& own) { work.vertices += std::exchange(own.updates, 0); });
    near_.clear();
    return work;
  }

  Column<Value> values;           ///< of all local vertices
  Frontier<Index> with_replicas;  ///< the improved vertices that other workers have too

 private:
  static constexpr Value worst = CombineOf<P>::identity();

  /// Stale once its vertex has a better value.
  struct Offer {
    Index vertex;
    Value value;

    operator Index() const { return vertex; }  // NOLINT(*-explicit-*): as Expansion asks
  };

  /// Where one thread puts what it improves.
  struct Sink {
    Array<Offer>& far;
    Array<Index>& with_replicas;
    Index interior_count;

    void note(Index vertex) {
      if (vertex >= interior_count) with_replicas.push_back(vertex);
    }
    void add(Offer offer) {
      note(offer.vertex);
      far.push_back(offer);
    }
  };

  struct Continuation {
    Array<Offer> again;
    Array<Offer> current;
    std::uint64_t updates = 0;
  };

  struct Survey {
    std::uint64_t edges = 0;
    Value best = Spreading::worst;
    Value worst = KeepsLeast<P> ? Max<Value>::identity() : Min<Value>::identity();

    void add(const Survey& other) {
      edges += other.edges;
      best = better<P>(other.best, best) ? other.best : best;
      worst = better<P>(worst, other.worst) ? other.worst : worst;
    }
  };

  static const Adjacency& pushed_rows(const Shard& shard) {
    if constexpr (ReadsWeights<P>) {
      if (shard.stored().traits.weighted) {
        return shard.weighted_neighbours(opposite(P::gather_edges), P::weights);
      }
    }
    return shard.neighbours(opposite(P::gather_edges));
  }

  Sink my_sink() { return {far_.mine(), with_replicas.mine(), layout_.interior_count}; }

  /// The value up to which the far bucket has enough edges to repay a pass over it.
  Value choose_limit() {
    constexpr std::size_t most_samples = 128;
    const std::size_t size = far_.size();
    const std::size_t count = std::min(size, std::min(most_samples, 16 + (size / 256)));
    std::array<Offer, most_samples> sample;
    for (std::size_t i = 0; i < count; ++i) sample[i] = far_[((2 * i) + 1) * size / (2 * count)];
    std::ranges::sort(sample.begin(), sample.begin() + count, better<P>, &Offer::value);
    std::uint64_t edges = 0;
    for (const Offer offer : std::span(sample).first(count)) {
      if (offer.value == values[offer.vertex]) edges += rows_.degree(offer.vertex);
      if (edges >= 2 * count) return offer.value;
    }
    return worst;
  }

  void fill_near() {
    const Value limit = choose_limit();
    far_.for_each_part(far_.size() > 2048, [&](Array<Offer>& far) {
      Array<Offer>& near = near_.mine();
      // Filling gaps from the back moves only as many as are taken.
      std::size_t end = far.size();
      const auto from_back = [&, last = end - 1](std::uint64_t i) -> Offer& {
        return far[last - i];
      };
      sift(
          0, far.size(), [&](std::uint64_t i) { return !better<P>(limit, from_back(i).value); },
          [&](std::uint64_t i) { near.push_back(std::exchange(from_back(i), far[--end])); });
      far.resize(end);
    });
  }

  Survey survey_near() {
    const auto add_up = [&](std::span<const Offer> offers, Survey& total) {
      Survey survey;
      for (const Offer offer : offers) {
        __builtin_prefetch(rows_.neighbours.data() + rows_.begin[offer.vertex]);
        survey.add({rows_.degree(offer.vertex), offer.value, offer.value});
      }
      total.add(survey);
    };
    Survey total;
    if (near_.size() <= 2048) {
      near_.for_each_part(false, [&](std::span<const Offer> offers) { add_up(offers, total); });
      return total;
    }
    near_.for_each_slice(1024, [&](std::span<const Offer> some) { add_up(some, surveys_.mine()); });
    surveys_.for_each([&](Survey& survey) { total.add(std::exchange(survey, {})); });
    return total;
  }

  /// Threads that all write one value need not agree on who does; the loser only adds a twin offer.
  static bool improve(Value& stored, Value term, bool contended) {
    const std::atomic_ref value(stored);
    for (Value seen = value.load(std::memory_order_relaxed); better<P>(term, seen);) {
      if (!contended) value.store(term, std::memory_order_relaxed);
      if (!contended || value.compare_exchange_weak(seen, term, std::memory_order_relaxed))
        return true;
    }
    return false;
  }

  using EdgesOf = typename Expansion<Offer>::EdgesOf;

  /// What it improves to within `limit` goes to `again`. Returns the number of edges.
  [[gnu::noinline]] std::uint64_t push_offers(std::span<const Offer> offers, EdgesOf& edges_of,
                                              bool contended, Value limit, Array<Offer>& again) {
    Sink sink = my_sink();
    const Index* neighbours = rows_.neighbours.data();
    const double* weights =
        ReadsWeights<P> && !rows_.weights.empty() ? rows_.weights.data() : nullptr;
    Value* value = values.data();
    const auto read = [value](Index vertex) {
      return std::atomic_ref(value[vertex]).load(std::memory_order_relaxed);
    };
    std::uint64_t walked = 0;
    const auto fresh_edges = [&](Offer offer) {
      const EdgeRange edges = edges_of(offer);
      const std::uint64_t count = (edges.end - edges.begin) * (read(offer.vertex) == offer.value);
      __builtin_prefetch(neighbours + edges.begin);
      if (weights != nullptr) __builtin_prefetch(weights + edges.begin);
      walked += count;
      return EdgeRange{edges.begin, edges.begin + count};
    };
    const auto offer_along = [&](Offer from, std::uint64_t position) -> Offer {
      const Index to = neighbours[position];
      const double weight = weights == nullptr ? 1 : weights[position];
      return {to, term_of(program_, from.value, {{table_, to}, {table_, from.vertex}, weight})};
    };
    const auto improves = [&](Offer from, std::uint64_t position) {
      const Offer offer = offer_along(from, position);
      return better<P>(offer.value, read(offer.vertex));
    };
    const std::array<Array<Offer>*, 2> buckets = {&again, &sink.far};
    sift_edges(offers, fresh_edges, improves, [&](Offer from, std::uint64_t position) {
      const Offer offer = offer_along(from, position);
      if (!improve(value[offer.vertex], offer.value, contended)) return;
      sink.note(offer.vertex);
      buckets[better<P>(limit, offer.value)]->push_back(offer);
    });
    return walked;
  }

  /// A task goes on for a while with what it has improved to within the near bucket's values.
  void push(const Survey& survey, bool level) {
    const auto task = [&](bool concurrent, std::span<const Offer> offers, EdgesOf edges_of) {
      auto& [again, current, updates] = again_.mine();
      const bool contended = concurrent && !level;
      const std::uint64_t allowance =
          2 * push_offers(offers, edges_of, contended, survey.worst, again);
      for (std::uint64_t spent = 0; spent < allowance && !again.empty();) {
        current.swap(again);
        spent += push_offers(current, edges_of, contended, survey.worst, again);
        updates += current.size();
        current.clear();
      }
      if (!again.empty()) far_.mine().insert(far_.mine().end(), again.begin(), again.end());
      again.clear();
    };
    expansion_.run(near_, survey.edges, task);
  }

  Value term_for(Value level) const {
    return term_of(program_, level, {{table_, 0}, {table_, 0}, 1});
  }

  /// Tries a pull on a sample of the vertices.
  bool pulling_is_cheaper(const Survey& survey) {
    constexpr std::size_t samples = 128;
    if (survey.edges < std::max(values.size() / 2, samples)) return false;
    const Adjacency& rows = layout_.shard.neighbours(P::gather_edges);
    const Value term = term_for(survey.best);
    std::uint64_t probes = 0;
    for (std::size_t i = 0; i < samples; ++i) {
      const auto vertex = static_cast<Index>(((2 * i) + 1) * values.size() / (2 * samples));
      if (!better<P>(term, values[vertex])) continue;
      const std::span<const Index> row = rows[vertex];
      const auto at_level = [&](Index neighbour) { return values[neighbour] == survey.best; };
      probes += 1 + (std::ranges::find_if(row, at_level) - row.begin());
    }
    return probes * values.size() / samples < 2 * survey.edges;
  }

  /// A bit for each of up to 64 vertices from `first` on. Bytes come first, which vectorises.
  template <class Test>
  std::uint64_t bits_where(std::size_t first, const Test& test) const {
    std::array<std::uint8_t, 64> passed{};
    const std::size_t count = std::min<std::size_t>(64, values.size() - first);
    for (std::size_t i = 0; i < count; ++i) passed[i] = test(first + i);
    std::uint64_t bits = 0;
    for (const std::uint64_t eight : std::bit_cast<std::array<std::uint64_t, 8>>(passed)) {
      bits = bits >> 8 | (eight * 0x0102'0408'1020'4080 & 0xff00'0000'0000'0000);
    }
    return bits;
  }

  void pull(Value level) {
    constexpr std::size_t grain = 64;
    const Adjacency& rows = layout_.shard.neighbours(P::gather_edges);
    const Index* firsts = layout_.shard.first_neighbours(P::gather_edges).data();
    const Value term = term_for(level);
    Value* value = values.data();
    level_bits_.resize(slice_count(values.size(), 64));
    std::uint64_t* bits = level_bits_.data();
    parallel_slices(level_bits_.size(), 4 * grain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t word = begin; word < end; ++word) {
        bits[word] = bits_where(word * 64, [=](std::size_t i) { return value[i] == level; });
      }
    });
    const auto at_level = [=](Index vertex) { return (bits[vertex / 64] >> vertex % 64 & 1) != 0; };
    parallel_slices(level_bits_.size(), grain, [&](std::size_t begin, std::size_t end) {
      Sink sink = my_sink();
      sink.far.reserve(values.size());  // pages cost nothing until they are filled, and growth does
      for (std::size_t first = begin * 64; first < end * 64; first += 64) {
        const auto is_open = [=](std::size_t i) { return better<P>(term, value[i]); };
        const std::uint64_t open = bits_where(first, is_open);
        std::uint64_t found = 0;
        for (std::uint64_t rest = open; rest != 0; rest &= rest - 1) {
          const int bit = std::countr_zero(rest);
          found |= std::uint64_t{at_level(firsts[first + bit])} << bit;
        }
        for (std::uint64_t rest = open & ~found; rest != 0; rest &= rest - 1) {
          __builtin_prefetch(rows.neighbours.data() + rows.begin[first + std::countr_zero(rest)]);
        }
        for (std::uint64_t rest = open & ~found; rest != 0; rest &= rest - 1) {
          const int bit = std::countr_zero(rest);
          const std::span<const Index> row = rows[static_cast<Index>(first + bit)];
          found |= std::uint64_t{std::ranges::any_of(row, at_level)} << bit;
        }
        for (; found != 0; found &= found - 1) {
          const auto vertex = static_cast<Index>(first + std::countr_zero(found));
          value[vertex] = term;
          sink.add({vertex, term});
        }
      }
    });
  }

  const P& program_;
  const Layout& layout_;
  const VertexTable table_;
  const Adjacency& rows_;
  Frontier<Offer> near_;
  Frontier<Offer> far_;
  bool one_value_ = false;  // all of the far bucket has it, as between the levels of a search
  PerThread<Continuation> again_;
  PerThread<Survey> surveys_;
  Expansion<Offer> expansion_;
  Array<std::uint64_t> level_bits_;
};

}  // namespace gasket::detail
