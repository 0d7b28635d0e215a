// Betweenness by Brandes's algorithm (2001): count the shortest paths from a source level by level,
// and then pass each vertex's share of them back. Each thread has a source of its own, and the
// edges between two levels are walked from the side that has fewer.

#include <gasket/toolkits/betweenness.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/random.hpp>
#include <gasket/engine/operations.hpp>
#include <gasket/engine/recording.hpp>
#include <gasket/engine/replicas.hpp>

#include <cmath>
#include <set>

namespace gasket {
namespace {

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

/// Runs searches side by side, so that on several workers they share each exchange.
template <class Real>
class Searches {
 public:
  Searches(const Graph& graph, std::size_t count)
      : graph_(graph), layout_(graph.layout()), mail_(graph) {
    searches.reserve(count);
    for (std::size_t i = 0; i < count; ++i) searches.emplace_back(layout_);
  }

  void run(std::span<const Index> sources) {
    active_ = sources.size();
    graph_.cluster().size() == 1 ? run_alone(sources) : run_together(sources);
  }

  std::vector<Search<Real>> searches;

 private:
  struct Part {
    Real sum;
    std::size_t search;
  };

  void each(const std::function<void(Search<Real>&)>& work) {
    parallel_tasks(active_, [&](std::size_t i) { work(searches[i]); });
  }

  void run_alone(std::span<const Index> sources) {
    each([&](Search<Real>& search) {
      search.start(sources[&search - searches.data()]);
      while (!search.level().empty()) search.advance();
      search.turn_round();
      while (search.retreat()) search.share_out();
      search.finish();
    });
  }

  void run_together(std::span<const Index> sources) {
    const auto going = &Search<Real>::level;
    const auto returning = &Search<Real>::returning;
    for (std::size_t i = 0; i < active_; ++i) searches[i].start(sources[i]);
    std::size_t levels = 0;
    for (;; ++levels) {
      to_masters(going, &Search<Real>::add_paths);
      const bool any = to_mirrors(going, [](Search<Real>& search, Index mirror, Real paths) {
        search.add_paths(mirror, paths);
        search.sum(mirror) = paths;
      });
      if (!any) break;
      each(&Search<Real>::advance);
    }
    each(&Search<Real>::turn_round);
    for (; levels > 1; --levels) {
      each(&Search<Real>::retreat);
      to_masters(returning,
                 [](Search<Real>& search, Index master, Real sum) { search.sum(master) += sum; });
      each(&Search<Real>::share_out);
      to_mirrors(returning, [](Search<Real>& search, Index mirror, Real share) {
        search.sum(mirror) = share;
      });
    }
    each(&Search<Real>::finish);
  }

  void to_masters(const auto& vertices, const auto& receive) {
    for (std::size_t i = 0; i < active_; ++i) {
      for (const Index vertex : std::invoke(vertices, searches[i])) {
        if (!layout_.is_master(vertex)) mail_.to_master(vertex, {searches[i].sum(vertex), i});
      }
    }
    deliver(receive, false);
  }

  /// Returns whether any worker has such vertices.
  bool to_mirrors(const auto& vertices, const auto& receive) {
    bool any = false;
    for (std::size_t i = 0; i < active_; ++i) {
      for (const Index vertex : std::invoke(vertices, searches[i])) {
        any = true;
        if (layout_.is_master(vertex)) mail_.to_mirrors(vertex, {searches[i].sum(vertex), i});
      }
    }
    return deliver(receive, any);
  }

  bool deliver(const auto& receive, bool busy) {
    return mail_.deliver(
        [&](Index vertex, Part part) {
          std::invoke(receive, searches[part.search], vertex, part.sum);
        },
        busy);
  }

  const Graph& graph_;
  const Layout& layout_;
  ReplicaMail<Part> mail_;
  std::size_t active_ = 0;
};

/// The local number of each source's master, or no_index. Floyd's sampling picks them.
Array<Index> choose_sources(const Graph& graph, Index count, std::uint64_t seed) {
  const Layout& layout = graph.layout();
  Random random(seed);
  std::set<Index> chosen;
  for (std::uint64_t limit = graph.vertex_count() - count; limit < graph.vertex_count(); ++limit) {
    const auto drawn = static_cast<Index>(random() % (limit + 1));
    chosen.insert(chosen.contains(drawn) ? static_cast<Index>(limit) : drawn);
  }
  const Array<Index> indices(chosen.begin(), chosen.end());
  Array<Index> sources(count, no_index);
  parallel_each(layout.master_count, [&](Index master) {
    const auto found = std::ranges::lower_bound(indices, layout.indices[master]);
    if (found != indices.end() && *found == layout.indices[master]) {
      sources[found - indices.begin()] = master;
    }
  });
  return sources;
}

/// Nothing, if there are more paths than a Real can count.
template <class Real>
std::optional<VertexData<double>> sum_over_sources(const Graph& graph,
                                                   std::span<const Index> sources,
                                                   const Progress& progress) {
  Cluster& cluster = graph.cluster();
  // Every worker must run as many. Where they are small, more of them save exchanges.
  const std::size_t small = std::min<std::size_t>(64, (1 << 20) / graph.vertex_count());
  const auto threads = static_cast<std::size_t>(broadcast(cluster, thread_count()));
  const std::size_t width =
      std::min(sources.size(), cluster.size() == 1 ? threads : std::max(threads, small));
  Searches<Real> group(graph, width);
  for (std::size_t first = 0; first < sources.size(); first += width) {
    group.run(sources.subspan(first, std::min(width, sources.size() - first)));
    progress.advance(width);
    if (all_reduce(cluster, std::ranges::count(group.searches, true, &Search<Real>::overflowed)) >
        0) {
      return std::nullopt;
    }
  }
  const double scale =
      (graph.directed() ? 1 : 0.5) * graph.vertex_count() / static_cast<double>(sources.size());
  return map_vertices(graph, [&](const Vertex& vertex) {
    double sum = 0;
    for (const Search<Real>& search : group.searches) sum += search.scores[vertex.local()];
    return scale * sum;
  });
}

}  // namespace

VertexData<double> betweenness(const Graph& graph, std::optional<std::uint64_t> samples,
                               const RunOptions& options) {
  if (samples == 0U) throw InputError("betweenness needs at least one sample");
  const auto count =
      static_cast<Index>(std::min<std::uint64_t>(samples.value_or(no_index), graph.vertex_count()));
  Recording recording(graph.cluster(), options);
  options.progress.start("computing", "sources", count);
  const Array<Index> sources = choose_sources(graph, count, options.seed);
  auto scores = sum_over_sources<double>(graph, sources, options.progress);
  // Two corners of a grid of 1,000 by 1,000 have 10^600 shortest paths between them.
  if (!scores) scores = sum_over_sources<long double>(graph, sources, options.progress);
  if (!scores) throw InputError("two vertices have more shortest paths than can be counted");
  recording.stats.supersteps = count;
  recording.stats.updates = std::uint64_t{count} * graph.layout().master_count;
  recording.finish();
  return std::move(*scores);
}

}  // namespace gasket
