#pragma once

#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/partition/index_set.hpp>

#include <span>
#include <vector>

// Until a graph is cut, what is known about a vertex is kept in a *slot* on one worker, its *home*.
// So no worker needs an array over all vertices. Whatever sends is collective.

namespace gasket {

/// Something for each worker, or from each.
template <class T>
using Parcels = std::vector<Array<T>>;

/// Deals out runs of 64 indices. Each round of runs starts at another worker, so that no pattern in
/// the ids loads one of them more.
class Homes {
 public:
  static constexpr Index run = 64;

  Homes(Cluster& cluster, Index vertex_count);

  Cluster& cluster() const { return *cluster_; }
  Index vertex_count() const { return vertex_count_; }
  /// The slots on this worker.
  Index size() const { return size_; }
  /// A count of vertices that gives every worker `slots` or more.
  Index count_for(Index slots) const;

  /// Room for what one home is likely to get of `count` vertices.
  std::size_t share_of(std::size_t count) const { return (count + (count / 8)) / workers_; }

  int rank_of(Index vertex) const {
    const Index round = round_of(vertex);
    const Index rank = (vertex / run) - (round * workers_) + first_rank(round);
    return static_cast<int>(rank < workers_ ? rank : rank - workers_);
  }
  bool is_here(Index vertex) const { return rank_of(vertex) == cluster_->rank(); }
  Index slot_of(Index vertex) const { return (round_of(vertex) * run) + (vertex % run); }
  Index vertex_at(Index slot) const { return static_cast<Index>(wide_vertex_at(slot)); }

  /// Calls `answer(slot, question)` at the home of each `vertex_of(question)`, in rank order.
  template <class Question, class VertexOf, class Answer>
  auto ask(std::span<const Question> questions, const VertexOf& vertex_of,
           const Answer& answer) const {
    using T = std::invoke_result_t<Answer, Index, Question>;
    Parcels<Question> sent(workers_);
    for (Array<Question>& to_home : sent) to_home.reserve(share_of(questions.size()));
    for (const Question& question : questions) {
      sent[rank_of(vertex_of(question))].push_back(question);
    }
    sent = all_to_all(*cluster_, std::move(sent));
    Parcels<T> replies(workers_);
    for (Index rank = 0; rank < workers_; ++rank) {
      replies[rank].reserve(sent[rank].size());
      for (const Question& question : std::exchange(sent[rank], {})) {
        replies[rank].push_back(answer(slot_of(vertex_of(question)), question));
      }
    }
    replies = all_to_all(*cluster_, std::move(replies));
    Array<T> answers(questions.size());
    std::vector<std::size_t> next(workers_);
    for (std::size_t i = 0; i < questions.size(); ++i) {
      const int rank = rank_of(vertex_of(questions[i]));
      answers[i] = replies[rank][next[rank]++];
    }
    return answers;
  }

  /// What their homes have in `by_slot` for these vertices.
  template <class T>
  Array<T> look_up(std::span<const Index> vertices, const Array<T>& by_slot) const {
    return ask(vertices, std::identity(), [&](Index slot, Index) { return by_slot[slot]; });
  }

 private:
  /// Enough for an exact quotient of 26 bits by 8.
  static constexpr int reciprocal_bits = 34;

  /// vertex / run / workers_, without the time that a division takes.
  Index round_of(Index vertex) const {
    return static_cast<Index>(vertex / run * reciprocal_ >> reciprocal_bits);
  }
  Index first_rank(Index round) const { return (round * 0x9e3779b1U >> 16) * workers_ >> 16; }
  std::uint64_t wide_vertex_at(Index slot) const {
    const std::uint64_t round = slot / run;
    const Index rank = cluster_->rank();
    const Index first = first_rank(slot / run);
    const Index place = rank >= first ? rank - first : rank + workers_ - first;
    return (((round * workers_) + place) * run) + (slot % run);
  }

  Cluster* cluster_;
  Index workers_;
  std::uint64_t reciprocal_;
  Index vertex_count_;
  Index size_;
};

/// The vertices that this worker has to do with, under local numbers that order as their indices
/// do. Their homes know of them.
class Replicas {
 public:
  Replicas(const Homes& homes, IndexSet vertices);

  const Homes& homes() const { return homes_; }
  const IndexSet& set() const { return set_; }
  Index size() const { return set_.size(); }
  const Array<Index>& indices() const { return indices_; }

  /// Calls `take(slot, by_local[v])` at the home of each replica.
  template <class T, class Take>
  void push(const Array<T>& by_local, const Take& take) const {
    const Parcels<T> parcels = exchange(by_local, locals_);
    for (std::size_t rank = 0; rank < parcels.size(); ++rank) {
      parallel_each(parcels[rank].size(),
                    [&](std::size_t i) { take(slots_[rank][i], parcels[rank][i]); });
    }
  }

  /// The sums over each vertex's replicas, by slot.
  Array<Index> sum_at_homes(const Array<Index>& by_local) const;

  /// Each replica's value at its home.
  template <class T>
  Array<T> pull(const Array<T>& by_slot) const {
    const Parcels<T> parcels = exchange(by_slot, slots_);
    Array<T> by_local(size());
    for (std::size_t rank = 0; rank < parcels.size(); ++rank) {
      parallel_each(parcels[rank].size(),
                    [&](std::size_t i) { by_local[locals_[rank][i]] = parcels[rank][i]; });
    }
    return by_local;
  }

  /// Calls `put(local, get(slot))` at each replica of the slots that are `changed`, and clears
  /// those.
  template <class Get, class Put>
  void refresh(std::vector<bool>& changed, const Get& get, const Put& put) const {
    struct Update {
      Index position;
      std::invoke_result_t<Get, Index> value;
    };
    Parcels<Update> parcels(slots_.size());
    parallel_tasks(slots_.size(), [&](std::size_t rank) {
      const std::span<const Index> slots = slots_[rank];
      for (Index i = 0; i < slots.size(); ++i) {
        if (changed[slots[i]]) parcels[rank].push_back({i, get(slots[i])});
      }
    });
    changed.assign(changed.size(), false);
    parcels = all_to_all(homes_.cluster(), std::move(parcels));
    for (std::size_t rank = 0; rank < parcels.size(); ++rank) {
      parallel_each(parcels[rank].size(), [&](std::size_t i) {
        put(locals_[rank][parcels[rank][i].position], parcels[rank][i].value);
      });
    }
  }

 private:
  template <class T>
  Parcels<T> exchange(const Array<T>& values, const Parcels<Index>& picks) const {
    Parcels<T> parcels(picks.size());
    for (std::size_t rank = 0; rank < picks.size(); ++rank) {
      parcels[rank].resize(picks[rank].size());
      parallel_each(picks[rank].size(),
                    [&](std::size_t i) { parcels[rank][i] = values[picks[rank][i]]; });
    }
    return all_to_all(homes_.cluster(), std::move(parcels));
  }

  Homes homes_;
  IndexSet set_;
  Array<Index> indices_;
  Parcels<Index> locals_;  // by home
  Parcels<Index> slots_;   // of each worker's replicas, in the order of its locals_
};

}  // namespace gasket
