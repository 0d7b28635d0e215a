#pragma once

#include <gasket/base/per_thread.hpp>
#include <gasket/engine/frontier.hpp>
#include <gasket/engine/kernel/checks.hpp>
#include <gasket/engine/kernel/mailboxes.hpp>
#include <gasket/engine/route.hpp>
#include <gasket/partition/neighbourhoods.hpp>

#include <algorithm>
#include <bit>
#include <typeinfo>

namespace gasket::detail {

/// The loops over a program's hooks: the only part of an engine that is compiled for each program.
template <class P>
class ProgramKernel final : public Kernel {
  using Value = ValueOf<P>;
  using Ghost = GhostOf<P>;
  using Combine = CombineOf<P>;
  using Sum = SumOf<P>;
  using Message = MessageOf<P>;
  using Totals = TotalsOf<P>;
  using EdgeValue = std::remove_const_t<EdgeValueOf<P>>;

 public:
  /// Sets every master's first value and ghost. Collective.
  ProgramKernel(const Graph& graph, P& program, VertexData<Value>& values,
                EdgeData<EdgeValue>& edges, std::uint64_t seed)
      : Kernel(graph, needs_of<P>(), seed),
        program_(&program),
        values_(values.local.data()),
        edge_values_(edges.local.data()),
        ghosts_(layout_->local_count()),
        mailboxes_(layout_->local_count()) {
    if constexpr (TakesNeighbourhood<P> && Declares<P, EdgeValueIn>) {
      if (neighbourhoods_ != nullptr) {
        auto carried = neighbourhoods_->carry<EdgeValue>(graph.cluster(), edges.local);
        carried_edge_values_ = Column<EdgeValue>(carried.size());
        std::move(carried.begin(), carried.end(), carried_edge_values_.begin());
        edge_values_ = carried_edge_values_.data();
      }
    }
    parallel_each(layout_->master_count, [&](Index master) {
      values_[master] = program_->initial(Vertex(table_, master));
      ghosts_[master] = ghost_of(*program_, vertex_at(master));
    });
    reserve_lanes(1);
  }

  std::uint64_t seed() const { return seed_; }
  ScratchOf<P>& scratch() { return scratch_.mine(); }

  void signal(std::size_t lane, Index vertex) {
    if (raise_signal(vertex)) lanes[lane].woken.push_back(vertex);
  }

  template <class Term>
  void signal(std::size_t lane, Index vertex, const Term& term) {
    static_assert(Declares<P, MessagesIn>, "to send messages, declare `using Messages = ...;`");
    bool changed = false;
    if (adds_in_any_order || asynchronous) {
      changed = mailboxes_.add(vertex, term);
    } else {
      Message& held =
          typed_lanes_[lane].held.emplace_back(vertex, MessagesOf<P>::identity()).second;
      MessagesOf<P>::add(held, term);
    }
    if (raise_signal(vertex) || (changed && reprioritising)) lanes[lane].woken.push_back(vertex);
  }

  /// Signals the vertex with this id if its master is here.
  void signal_if_here(std::size_t lane, VertexId id, const Message& message) {
    const Index master = find_master(id);
    if (master == no_index) return;
    ++far_signals_delivered;
    const bool changed = mailboxes_.add(master, message);
    if (raise_signal(master) || (changed && reprioritising)) lanes[lane].woken.push_back(master);
  }

  void reserve_sums() override {
    if (Gathers<P> && sums_.size() == 0) sums_ = Column<Sum>(ghosts_.size(), Combine::identity());
  }

  void gather_strip(Index strip) override {
    if constexpr (Gathers<P>) sweep(strip, &sums_[layout_->shard.strips().begin(strip)]);
  }

  void gather(std::span<const Index> vertices) override {
    if constexpr (Gathers<P>) {
      const EdgeTable<P> table = edge_table();
      for (const Index vertex : vertices) {
        Sum sum = std::move(sums_[vertex]);
        const Ghost& self = table.ghost(vertex);
        Neighbourhood<P>(table, gather_rows_, vertex)
            .for_each([&](const Ghost& neighbour, const GatherEdge<P>& edge) {
              Combine::add(sum, term_of(self, neighbour, edge));
            });
        sums_[vertex] = std::move(sum);
      }
    }
  }

  void pack_sums(std::span<const Index> vertices, Writer& writer) override {
    if constexpr (Gathers<P>) {
      pack<Sum>(writer, vertices, [&](Index vertex) { return use_up(sums_[vertex]); });
    }
  }

  void merge_sums(std::span<const Index> vertices, Reader& reader) override {
    unpack<Sum>(reader, vertices, [&](Index vertex, const Sum& sum) {
      if constexpr (Gathers<P>) Combine::add(sums_[vertex], sum);
    });
  }

  void clear_sums(std::span<const Index> vertices) override {
    for (const Index vertex : vertices) sums_[vertex] = Combine::identity();
  }

  void begin_dense() override {
    if (next_ghosts_.size() == 0) next_ghosts_ = Column<Ghost>(ghosts_.size());
  }

  void gather_and_apply_strip(Index strip, std::size_t lane) override {
    const Strips& strips = layout_->shard.strips();
    // Sums that are used at once never leave the cache.
    Column<Sum>& sums = strip_sums_.mine();
    if constexpr (Gathers<P>) {
      if (sums.size() < strips.width(strip)) {
        sums = Column<Sum>(std::bit_ceil(strips.width(strip)), Combine::identity());
      }
      sweep(strip, sums.data());
    }
    apply_dense(strips.begin(strip), strips.end(strip), sums.data(), lane);
  }

  void apply_range(Index begin, Index end, std::size_t lane) override {
    apply_dense(begin, end, Gathers<P> ? &sums_[begin] : nullptr, lane);
  }

  void end_dense() override {
    const Index first_mirror = layout_->master_count;
    std::move(ghosts_.begin() + first_mirror, ghosts_.end(), next_ghosts_.begin() + first_mirror);
    ghosts_.swap(next_ghosts_);
  }

  void apply(std::span<const Index> masters, std::size_t lane) override {
    const EdgeTable<P> table = edge_table();
    Context<P> context(*this, lane, table.vertices);
    for (const Index master : masters) {
      outcome[master] =
          apply_one(*program_, table, vertex_at(master), sums_.data(), master, context);
    }
    typed_lanes_[lane].totals += context.totals_;
  }

  void publish(std::span<const Index> masters) override {
    for (const Index master : masters) {
      Ghost ghost = ghost_of(*program_, vertex_at(master));
      if (same(ghost, ghosts_[master])) continue;
      set_ghost(master, std::move(ghost));
      outcome[master] |= ghost_changed;
    }
  }

  void pack_ghosts(std::span<const Index> masters, Writer& writer) override {
    pack<Ghost>(writer, masters, [&](Index master) -> const Ghost& { return ghosts_[master]; });
  }

  void unpack_ghosts(std::span<const Index> mirrors, Reader& reader) override {
    unpack<Ghost>(reader, mirrors,
                  [&](Index mirror, Ghost ghost) { set_ghost(mirror, std::move(ghost)); });
  }

  void scatter(Batch batch, Edges directions, std::size_t lane) override {
    if constexpr (Scatters<P>) {
      const EdgeTable<P> table = edge_table();
      for (const Walk<Rows> walk : scatter_rows_) {
        if (!overlap(walk.direction, directions)) continue;
        for (const Index vertex : batch.vertices) {
          std::size_t begin = walk.view->begin[vertex];
          std::size_t end = walk.view->begin[vertex + 1];
          if (batch.parts > 1) {
            const std::size_t degree = end - begin;
            end = begin + degree * (batch.part + 1) / batch.parts;
            begin += degree * batch.part / batch.parts;
          }
          scatter_one(table, walk, vertex, {begin, end}, lane);
        }
      }
    }
  }

  void pack_messages(std::span<const Index> mirrors, Writer& writer) override {
    pack<Message>(writer, mirrors, [&](Index mirror) { return mailboxes_.take(mirror); });
  }

  void merge_messages(std::span<const Index> masters, Reader& reader) override {
    unpack<Message>(reader, masters,
                    [&](Index master, const Message& message) { mailboxes_.add(master, message); });
  }

  void deliver_far_signals(Reader& reader, std::size_t lane) override {
    while (!reader.empty()) {
      const auto id = reader.read<VertexId>();
      signal_if_here(lane, id, reader.read<Message>());
    }
  }

  double priority(Index master) override {
    if constexpr (HasPriority<P>) {
      return mailboxes_.peek(master,
                             [&](const Message& message) { return program_->priority(message); });
    }
    return 0;
  }

  void reserve_lanes(std::size_t count) override {
    if (count <= lanes.size()) return;
    lanes.resize(count);
    typed_lanes_.resize(count);
  }

  void close_lanes(std::size_t count) override {
    const std::span<TypedLane> used(typed_lanes_.data(), count);
    if constexpr (!adds_in_any_order) deliver_held_messages(used);
    for (TypedLane& lane : used) totals_ += std::exchange(lane.totals, {});
  }

  Bytes totals(bool reset) override {
    return to_bytes(reset ? std::exchange(totals_, {}) : totals_);
  }

  void step(std::span<const Bytes> totals_by_rank, Step& step) override {
    if constexpr (HasStep<P>) program_->step(sum_of(totals_by_rank), step);
  }

  void monitor(std::span<const Bytes> totals_by_rank, Step& step) override {
    if constexpr (HasMonitor<P>) program_->monitor(sum_of(totals_by_rank), step);
  }

  Bytes add_up(std::span<const Bytes> totals_by_rank) override {
    return to_bytes(sum_of(totals_by_rank));
  }

  [[gnu::cold]] KernelState state() override {
    KernelState state = {typeid(P).name(), HasPublish<P>,
                         (HasStep<P> || HasMonitor<P>) && !ListsMembers<P>};
    if constexpr (!Saveable<Value>) {
      state.unsaveable = "Value";
    } else if constexpr (!Saveable<Ghost> || !Saveable<Message> || !Saveable<Totals>) {
      state.unsaveable = !Saveable<Ghost> ? "Ghost" : !Saveable<Message> ? "message" : "Totals";
    } else if constexpr (WritesEdges<P> && !Saveable<EdgeValue>) {
      state.unsaveable = "EdgeValue";
    } else {
      state.saved.add_vertices(values_);
      if constexpr (HasPublish<P>) state.saved.add_vertices(ghosts_.data());
      state.saved.add_vertices(mailboxes_.data());
      if constexpr (WritesEdges<P>) state.saved.add_edges(edge_values_);
      if constexpr (ListsMembers<P>) state.saved.add_shared(*program_);
    }
    return state;
  }

 private:
  static constexpr bool adds_in_any_order =
      !Declares<P, MessagesIn> || requires { requires MessagesOf<P>::exact; };

  struct alignas(64) TypedLane {
    Totals totals{};
    std::vector<std::pair<Index, Message>> held;  // until they can be added in a fixed order
  };

  static Sum use_up(Sum& sum) { return std::exchange(sum, Combine::identity()); }

  static Totals sum_of(std::span<const Bytes> totals_by_rank) {
    Totals totals{};
    for (const Bytes& bytes : totals_by_rank) totals += from_bytes<Totals>(bytes);
    return totals;
  }

  EdgeTable<P> edge_table() {
    return {table_, ghosts_.data(), weights_.empty() ? nullptr : weights_.data(), edge_values_};
  }

  VertexWith<Value> vertex_at(Index master) const { return {{table_, master}, values_[master]}; }

  /// Whether any edge reads the ghost. Most pages of a web crawl are sinks, and need none.
  static bool is_read(const Vertex& vertex) {
    constexpr Edges directions = needs_of<P>().ghost_directions();
    if constexpr (directions == Edges::out) return vertex.out_degree() > 0;
    if constexpr (directions == Edges::in) return vertex.in_degree() > 0;
    return directions == Edges::all;
  }

  static Ghost ghost_of(const P& program, const VertexWith<Value>& vertex) {
    if constexpr (HasPublish<P>) {
      return program.publish(VertexWith<const Value>{vertex, vertex.value});
    } else {
      return vertex.value;
    }
  }

  void set_ghost(Index vertex, Ghost ghost) {
    if constexpr (LockFree<P>) {
      if (asynchronous) return std::atomic_ref(ghosts_[vertex]).store(ghost);
    }
    ghosts_[vertex] = std::move(ghost);
  }

  /// `self` is a reference so that it is not even loaded unless the program takes it.
  auto term_of(const Ghost& self, const Ghost& neighbour, const GatherEdge<P>& edge) const {
    if constexpr (GathersNeighbour<P>) {
      return program_->gather(neighbour);
    } else if constexpr (GathersEdge<P>) {
      return program_->gather(neighbour, edge);
    } else {
      return program_->gather(self, neighbour, edge);
    }
  }

  void sweep(Index strip, Sum* sums) {
    const EdgeTable<P> table = edge_table();
    const Ghost* owners = table.ghosts + layout_->shard.strips().begin(strip);
    for (const Walk<Tiles>& walk : gather_tiles_) {
      for (const Tile tile : walk.view->of_strip[strip]) {
        sweep_tile(table, walk, tile, owners, table.ghosts + tile.first_neighbour, sums);
      }
    }
  }

  /// The hottest loop. As a function of its own it gets all the registers.
  [[gnu::noinline]] void sweep_tile(const EdgeTable<P>& table, const Walk<Tiles> walk, Tile tile,
                                    const Ghost* owners, const Ghost* neighbours, Sum* sums) const {
    const PackedEdge* edges = walk.view->edges.data();
    const auto term_at = [&](std::size_t position, PackedEdge edge) {
      return term_of(
          owners[owner_offset(edge)], neighbours[neighbour_offset(edge)],
          GatherEdge<P>(table, walk, position, tile.first_neighbour + neighbour_offset(edge)));
    };
    std::size_t position = tile.begin;
    if constexpr (std::is_arithmetic_v<decltype(term_at(0, 0))>) {
      // Reading a few terms before writing any sum spares the reads from waiting on the writes.
      constexpr std::size_t ahead = 8;
      for (; position + ahead <= tile.end; position += ahead) {
        std::array<Index, ahead> offsets;
        std::array<decltype(term_at(0, 0)), ahead> terms;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < ahead; ++i) {
          offsets[i] = owner_offset(edges[position + i]);
          terms[i] = term_at(position + i, edges[position + i]);
        }
#pragma GCC unroll 8
        for (std::size_t i = 0; i < ahead; ++i) Combine::add(sums[offsets[i]], terms[i]);
      }
    }
    for (; position < tile.end; ++position) {
      Combine::add(sums[owner_offset(edges[position])], term_at(position, edges[position]));
    }
  }

  /// Returns the update's outcome.
  [[gnu::always_inline]] std::uint8_t apply_one(const P& program, const EdgeTable<P>& table,
                                                VertexWith<Value> vertex, Sum* sums,
                                                std::size_t sum_offset, Context<P>& context) {
    context.vertex_ = vertex;
    context.message_ = mailboxes_.take(vertex.local());
    context.scatters_ = false;
    if constexpr (Gathers<P>) {
      const Sum sum = use_up(sums[sum_offset]);
      program.apply(vertex, sum, context);
    } else if constexpr (TakesNeighbourhood<P>) {
      const Neighbourhood<P> neighbourhood(table, gather_rows_, vertex.local());
      program.apply(vertex, neighbourhood, context);
    } else {
      program.apply(vertex, context);
    }
    return context.scatters_ ? wants_scatter : 0;
  }

  /// Everything that the loop reads is local, a small program too, so that it stays in registers.
  [[gnu::noinline]] void apply_dense(Index begin, Index end, Sum* __restrict sums,
                                     std::size_t lane) {
    constexpr bool copied = std::is_trivially_copyable_v<P> && sizeof(P) <= 256;
    const std::conditional_t<copied, const P, const P&> program = *program_;
    const EdgeTable<P> table = edge_table();
    Context<P> context(*this, lane, table.vertices);
    Value* values = values_;
    Ghost* next_ghosts = next_ghosts_.data();
    std::uint8_t* outcomes = outcome.data();
    for (std::size_t i = begin; i < end; ++i) {
      const VertexWith<Value> vertex = {{table.vertices, i}, values[i]};
      const std::uint8_t result = apply_one(program, table, vertex, sums, i - begin, context);
      if (is_read(vertex)) next_ghosts[i] = ghost_of(program, vertex);
      outcomes[i] = result;
    }
    typed_lanes_[lane].totals += context.totals_;
  }

  void scatter_one(const EdgeTable<P>& table, const Walk<Rows>& walk, Index vertex, EdgeRange edges,
                   std::size_t lane) {
    const P& program = *program_;
    const Index* neighbours = walk.view->neighbours.data();
    const Ghost& self = table.ghost(vertex);
    for (std::size_t position = edges.begin; position < edges.end; ++position) {
      const Index neighbour = neighbours[position];
      if (TakesNeighbourhood<P> && neighbour >= scatter_limit_) break;
      ScatterEdge<P> edge(GatherEdge<P>(table, walk, position, neighbour), {table.vertices, vertex},
                          *this, lane);
      if constexpr (ScattersEdge<P>) {
        program.scatter(edge);
      } else if constexpr (ScattersSelf<P>) {
        program.scatter(self, edge);
      } else {
        program.scatter(self, table.ghost(neighbour), edge);
      }
    }
  }

  /// Each thread takes the messages to its own vertices, lane after lane.
  void deliver_held_messages(std::span<TypedLane> used) {
    const std::size_t threads = used.size() > 1 ? thread_count() : 1;
    parallel_tasks(threads, [&](std::size_t thread) {
      for (const TypedLane& lane : used) {
        for (const auto& [vertex, message] : lane.held) {
          if (vertex / 64 % threads == thread) mailboxes_.add(vertex, message);
        }
      }
    });
    for (TypedLane& lane : used) lane.held.clear();
  }

  P* program_;
  Value* values_;
  EdgeValue* edge_values_;
  Column<EdgeValue> carried_edge_values_;
  Column<Ghost> ghosts_;
  Column<Ghost> next_ghosts_;
  Column<Sum> sums_;
  PerThread<Column<Sum>> strip_sums_;
  PerThread<ScratchOf<P>> scratch_;
  Mailboxes<MessagesOf<P>> mailboxes_;
  std::vector<TypedLane> typed_lanes_;
  Totals totals_{};
};

}  // namespace gasket::detail
