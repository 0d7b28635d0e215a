// Core numbers by peeling (Batagelj and Zaveršnik, 2003; in parallel as by Kabir and Madduri,
// 2017): for rising k, remove the vertices with at most k neighbours left. A worker follows a
// cascade to its end before it tells the others.

#include <gasket/toolkits/cores.hpp>

#include <gasket/engine/combiners.hpp>
#include <gasket/engine/frontier.hpp>
#include <gasket/engine/recording.hpp>
#include <gasket/engine/replicas.hpp>
#include <gasket/toolkits/degrees.hpp>

#include <atomic>
#include <numeric>

namespace gasket {
namespace {

class Peeling {
 public:
  Peeling(const Graph& graph, const RunOptions& options)
      : layout_(graph.layout()),
        rows_(layout_.shard.neighbours(Edges::all)),
        recording_(graph.cluster(), options),
        mail_(graph),
        expansion_(rows_),
        left_(distinct_degrees(graph).local) {
    if (layout_.local_count() > layout_.master_count) {
      Column<Index> with_mirrors(layout_.local_count(), untouched);
      std::ranges::copy(left_, with_mirrors.begin());
      left_ = std::move(with_mirrors);
    }
    parallel_slices(layout_.master_count, light_grain, [&](std::size_t begin, std::size_t end) {
      Array<Index>& remaining = remaining_.mine();
      remaining.reserve(layout_.master_count);
      remaining.resize(remaining.size() + end - begin);
      std::iota(remaining.end() - (end - begin), remaining.end(), static_cast<Index>(begin));
    });
  }

  Column<Index> run(Cluster& cluster) {
    for (core_ = 1; all_reduce(cluster, remaining_.size()) > 0; ++core_) {
      select_removed();
      do {
        while (!removed_.empty()) remove();
      } while (exchange());
    }
    recording_.finish();
    left_.shorten(layout_.master_count);
    return std::move(left_);
  }

 private:
  static constexpr Index untouched = no_index;

  void select_removed() {
    remaining_.for_each_part(remaining_.size() > light_grain, [&](Array<Index>& remaining) {
      Array<Index>& removed = removed_.mine();
      const auto count = [&](std::uint64_t i) { return left_[remaining[i]]; };
      std::size_t kept = 0;
      sift(
          0, remaining.size(), [&](std::uint64_t i) { return count(i) >= core_; },
          [&](std::uint64_t i) {
            if (count(i) == core_) return removed.push_back(remaining[i]);
            remaining[kept++] = remaining[i];
          });
      remaining.resize(kept);
    });
  }

  /// Takes one from the count of a vertex that is still there, and returns the count before.
  static Index lose_neighbour(Index& count, Index core, bool concurrent) {
    const std::atomic_ref left(count);
    Index before = left.load(std::memory_order_relaxed);
    if (!concurrent) left.store(before - (before > core ? 1 : 0), std::memory_order_relaxed);
    while (concurrent && before > core && !left.compare_exchange_weak(before, before - 1)) {
    }
    return before;
  }

  void leave(bool concurrent, std::span<const Index> vertices, Expansion<Index>::EdgesOf edges_of) {
    const Index core = core_;
    Index* left = left_.data();
    Array<Index>& next = next_.mine();
    const auto still_there = [=](Index /*removed*/, Index neighbour, std::uint64_t /*position*/) {
      return std::atomic_ref(left[neighbour]).load(std::memory_order_relaxed) > core;
    };
    sift_edges(rows_, vertices, edges_of, still_there,
               [&](Index /*removed*/, Index neighbour, std::uint64_t /*position*/) {
                 const Index before = lose_neighbour(left[neighbour], core, concurrent);
                 if (before == core + 1) next.push_back(neighbour);
                 if (before == untouched) touched_mirrors_.mine().push_back(neighbour);
               });
  }

  void remove() {
    std::uint64_t edges = 0;
    removed_.for_each_part(false, [&](std::span<const Index> vertices) {
      for (const Index vertex : vertices) {
        edges += rows_.degree(vertex);
        if (layout_.is_master(vertex)) mail_.to_mirrors(vertex, 0);
      }
    });
    expansion_.run(removed_, worth_sharing_ ? edges : 0, std::bind_front(&Peeling::leave, this));
    recording_.superstep(removed_.size());
    removed_.swap(next_);
    next_.clear();
  }

  /// Tells mirrors of removals, with a 0, and masters how many neighbours they have lost. Returns
  /// whether any worker had news.
  bool exchange() {
    touched_mirrors_.for_each_part(false, [&](std::span<const Index> mirrors) {
      for (const Index mirror : mirrors) {
        mail_.to_master(mirror, untouched - std::exchange(left_[mirror], untouched));
      }
    });
    touched_mirrors_.clear();
    return mail_.deliver([&](Index vertex, Index lost) {
      if (left_[vertex] <= core_) return;
      left_[vertex] = lost == 0 ? core_ : std::max(core_, left_[vertex] - lost);
      if (left_[vertex] == core_) removed_.mine().push_back(vertex);
    });
  }

  const Layout& layout_;
  const Adjacency& rows_;
  Recording recording_;
  ReplicaMail<Index> mail_;
  Expansion<Index> expansion_;
  /// A master's neighbours that are left, which ends as its core number. A mirror counts its losses
  /// down from `untouched`.
  Column<Index> left_;
  /// On a small, dense graph, threads take longer over each other's cache lines than one does over
  /// all the work.
  bool worth_sharing_ = std::uint64_t{rows_.size()} * thread_count() > 1 << 20 ||
                        rows_.neighbours.size() < std::uint64_t{32} * rows_.size();
  Index core_ = 0;
  Frontier<Index> remaining_;
  Frontier<Index> removed_;
  Frontier<Index> next_;
  Frontier<Index> touched_mirrors_;
};

}  // namespace

VertexData<Index> kcore(const Graph& graph, const RunOptions& options) {
  VertexData<Index> cores;
  cores.local = Peeling(graph, options).run(graph.cluster());
  return cores;
}

}  // namespace gasket
