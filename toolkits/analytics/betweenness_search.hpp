#pragma once

#include <gasket/engine/column.hpp>
#include <gasket/partition/layout.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace gasket::detail {

/// The search from one source, on one worker.
template <class Real>
class Search {
 public:
  explicit Search(const Layout& layout)
      : scores(layout.local_count()),
        out_(&layout.shard.neighbours(Edges::out)),
        in_(&layout.shard.neighbours(Edges::in)),
        sums_(layout.local_count()),
        order_(layout.local_count() + 1UL),
        saved_(layout.local_count() + 1UL) {}

  /// Opens level 0. `source` is no_index unless it is a master here.
  void start(Index source) {
    levels_.clear();
    found_ = 0;
    unreached_edges_ = in_->neighbours.size();
    if (source != no_index) add_paths(source, 1);
  }

  /// The vertices of the level that is open.
  std::span<const Index> level() const {
    return std::span(order_).subspan(level_begin(), found_ - level_begin());
  }
  Real& sum(Index vertex) { return sums_[vertex]; }

  void add_paths(Index vertex, Real paths) {
    order_[found_] = vertex;
    found_ += sums_[vertex] == 0 ? 1 : 0;
    sums_[vertex] += paths;
  }

  /// Closes the level, and opens the next with the paths over this worker's edges.
  void advance() {
    Level closed = {.begin = level_begin(), .end = found_};
    for (std::size_t i = closed.begin; i < closed.end; ++i) {
      saved_[i] = sums_[order_[i]];
      closed.out_edges += out_->degree(order_[i]);
      closed.in_edges += in_->degree(order_[i]);
      overflowed = overflowed || std::isinf(saved_[i]);
      __builtin_prefetch((*out_)[order_[i]].data());
    }
    levels_.push_back(closed);
    unreached_edges_ -= closed.in_edges;
    unreached_edges_ + sums_.size() < 2 * closed.out_edges ? pull_paths() : push_paths(closed);
  }

  void turn_round() {
    clear(found_);
    found_ = levels_.back().end;
    levels_.push_back({found_, found_});
  }

  /// Opens the level before, with the sums of its successors' shares over this worker's edges.
  /// Returns false at the source.
  bool retreat() {
    const Level after = levels_.back();
    levels_.pop_back();
    if (levels_.size() < 2) return false;
    const Level current = levels_.back();
    if (after.in_edges + sums_.size() / 8 < current.out_edges) {
      push_shares(after);
    } else {
      pull_shares(current);
    }
    return true;
  }

  std::span<const Index> returning() const {
    return std::span(order_).subspan(levels_.back().begin,
                                     levels_.back().end - levels_.back().begin);
  }

  /// Turns those sums into scores, and into shares for each path.
  void share_out() {
    for (std::size_t i = levels_.back().begin; i < levels_.back().end; ++i) {
      Real& sum = sums_[order_[i]];
      scores[order_[i]] += static_cast<double>(saved_[i] * sum);
      sum += 1 / saved_[i];
    }
  }

  void finish() { clear(std::exchange(spilt_, false) ? sums_.size() : found_); }

  Column<double> scores;
  bool overflowed = false;

 private:
  struct Level {
    std::size_t begin;  ///< in `order_`
    std::size_t end;
    std::uint64_t out_edges = 0;
    std::uint64_t in_edges = 0;
  };

  std::size_t level_begin() const { return levels_.empty() ? 0 : levels_.back().end; }

  void clear(std::size_t count) {
    if (count > sums_.size() / 8) return void(std::ranges::fill(sums_, 0));
    for (const Index vertex : std::span(order_).first(count)) sums_[vertex] = 0;
  }

  Real sum_over(std::span<const Index> row) const {
    std::array<Real, 2> halves{};
    std::size_t i = row.size() % 2;
    if (i == 1) halves[0] = sums_[row[0]];
    for (; i < row.size(); i += 2) {
      halves[0] += sums_[row[i]];
      halves[1] += sums_[row[i + 1]];
    }
    return halves[0] + halves[1];
  }

  // No loop below asks for a neighbour's level. Any other level's sum is either 0 when it is read,
  // or never read again once it is spoilt.

  void push_paths(const Level& from) {
    for (std::size_t i = from.begin; i < from.end; ++i) {
      const Real paths = saved_[i];
      for (const Index next : (*out_)[order_[i]]) add_paths(next, paths);
    }
  }

  void pull_paths() {
    const std::size_t first = found_;
    for (Index vertex = 0; vertex < sums_.size(); ++vertex) {
      if (sums_[vertex] != 0) continue;
      order_[found_] = vertex;
      saved_[found_] = sum_over((*in_)[vertex]);
      found_ += saved_[found_] == 0 ? 0 : 1;
    }
    for (std::size_t i = first; i < found_; ++i) sums_[order_[i]] = saved_[i];
  }

  void push_shares(const Level& from) {
    spilt_ = true;
    pending_.resize(from.end - from.begin);
    for (std::size_t i = 0; i < pending_.size(); ++i) pending_[i] = sums_[order_[from.begin + i]];
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      const Real share = pending_[i];
      for (const Index before : (*in_)[order_[from.begin + i]]) sums_[before] += share;
    }
  }

  void pull_shares(const Level& to) {
    const std::span<const Index> vertices = returning();
    pending_.resize(to.end - to.begin);
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      if (i + 16 < vertices.size()) __builtin_prefetch(&out_->begin[vertices[i + 16]]);
      if (i + 8 < vertices.size()) __builtin_prefetch((*out_)[vertices[i + 8]].data());
      pending_[i] = sum_over((*out_)[vertices[i]]);
    }
    for (std::size_t i = 0; i < vertices.size(); ++i) sums_[vertices[i]] = pending_[i];
  }

  const Adjacency* out_;
  const Adjacency* in_;
  Column<Real> sums_;   // paths on the way out, and shares on the way back
  Array<Index> order_;  // the vertices as they were found
  Array<Real> saved_;   // their paths
  Array<Real> pending_;
  std::size_t found_ = 0;
  std::vector<Level> levels_;
  std::uint64_t unreached_edges_ = 0;
  bool spilt_ = false;  // sums of vertices that were never found may not be 0
};

}  // namespace gasket::detail
