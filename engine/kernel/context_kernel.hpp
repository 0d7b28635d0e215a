#pragma once

#include <gasket/base/per_thread.hpp>
#include <gasket/engine/kernel/checks.hpp>
#include <gasket/engine/kernel/mailboxes.hpp>
#include <gasket/engine/route.hpp>

namespace gasket::detail {

/// The part of a kernel that stands behind a Context: signals and their messages, totals and the
/// global steps that see them. It knows nothing of values or edges.
template <class P>
class ContextKernel : public Kernel {
  using Message = MessageOf<P>;
  using Totals = TotalsOf<P>;

 public:
  /// Collective.
  ContextKernel(const Graph& graph, P& program, std::uint64_t seed)
      : Kernel(graph, needs_of<P>(), seed), program_(&program), mailboxes_(layout_->local_count()) {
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

  void pack_messages(std::span<const Index> mirrors, Writer& writer) final {
    pack<Message>(writer, mirrors, [&](Index mirror) { return mailboxes_.take(mirror); });
  }

  void merge_messages(std::span<const Index> masters, Reader& reader) final {
    unpack<Message>(reader, masters,
                    [&](Index master, const Message& message) { mailboxes_.add(master, message); });
  }

  void deliver_far_signals(Reader& reader, std::size_t lane) final {
    while (!reader.empty()) {
      const auto id = reader.read<VertexId>();
      signal_if_here(lane, id, reader.read<Message>());
    }
  }

  double priority(Index master) final {
    if constexpr (HasPriority<P>) {
      return mailboxes_.peek(master, [&](const Message& message) {
        if constexpr (PriorityTakes<P>) {
          return program_->priority(message);
        } else {
          return program_->priority(Vertex(table_, master), message);
        }
      });
    }
    return 0;
  }

  void reserve_lanes(std::size_t count) final {
    if (count <= lanes.size()) return;
    lanes.resize(count);
    typed_lanes_.resize(count);
  }

  void close_lanes(std::size_t count) final {
    const std::span<TypedLane> used(typed_lanes_.data(), count);
    if constexpr (!adds_in_any_order) deliver_held_messages(used);
    for (TypedLane& lane : used) totals_ += std::exchange(lane.totals, {});
  }

  Bytes totals(bool reset) final { return to_bytes(reset ? std::exchange(totals_, {}) : totals_); }

  void step(std::span<const Bytes> totals_by_rank, Step& step) final {
    if constexpr (HasStep<P>) program_->step(sum_of(totals_by_rank), step);
  }

  void monitor(std::span<const Bytes> totals_by_rank, Step& step) final {
    if constexpr (HasMonitor<P>) program_->monitor(sum_of(totals_by_rank), step);
  }

  Bytes add_up(std::span<const Bytes> totals_by_rank) final {
    return to_bytes(sum_of(totals_by_rank));
  }

 protected:
  void add_totals(std::size_t lane, const Totals& totals) { typed_lanes_[lane].totals += totals; }

  P* program_;
  Mailboxes<MessagesOf<P>> mailboxes_;

 private:
  static constexpr bool adds_in_any_order =
      !Declares<P, MessagesIn> || requires { requires MessagesOf<P>::exact; };

  struct alignas(64) TypedLane {
    Totals totals{};
    std::vector<std::pair<Index, Message>> held;  // until they can be added in a fixed order
  };

  static Totals sum_of(std::span<const Bytes> totals_by_rank) {
    Totals totals{};
    for (const Bytes& bytes : totals_by_rank) totals += from_bytes<Totals>(bytes);
    return totals;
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

  PerThread<ScratchOf<P>> scratch_;
  std::vector<TypedLane> typed_lanes_;
  Totals totals_{};
};

}  // namespace gasket::detail
