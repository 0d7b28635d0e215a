// Betweenness by Brandes's algorithm (2001): count the shortest paths from a source level by level,
// and then pass each vertex's share of them back. Each thread has a source of its own, and the
// edges between two levels are walked from the side that has fewer.

#include <gasket/toolkits/betweenness.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/random.hpp>
#include <gasket/engine/checkpoint/checkpoints.hpp>
#include <gasket/engine/operations.hpp>
#include <gasket/engine/recording.hpp>
#include <gasket/engine/replicas.hpp>
#include <gasket/toolkits/analytics/betweenness_search.hpp>

#include <set>

namespace gasket {
namespace {

using detail::Search;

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

/// How many searches run side by side: as many on every worker. Where they are small, more of them
/// save exchanges.
std::size_t search_count(const Graph& graph, std::size_t sources) {
  const auto threads = static_cast<std::size_t>(broadcast(graph.cluster(), thread_count()));
  const std::size_t small = std::min<std::size_t>(64, (1 << 20) / graph.vertex_count());
  return std::min(sources, graph.cluster().size() == 1 ? threads : std::max(threads, small));
}

/// Returns false, with nothing added, if there are more paths than a Real can count.
template <class Real>
bool add_scores(const Graph& graph, Searches<Real>& group, std::span<const Index> sources,
                VertexData<double>& scores, const Progress& progress) {
  const std::size_t width = group.searches.size();
  for (std::size_t first = 0; first < sources.size(); first += width) {
    group.run(sources.subspan(first, std::min(width, sources.size() - first)));
    progress.advance(std::min(width, sources.size() - first));
  }
  const auto overflows = std::ranges::count(group.searches, true, &Search<Real>::overflowed);
  if (all_reduce(graph.cluster(), overflows) > 0) return false;
  for_each_vertex(graph, [&](const Vertex& vertex) {
    for (Search<Real>& search : group.searches) {
      scores[vertex] += std::exchange(search.scores[vertex.local()], 0);
    }
  });
  return true;
}

VertexData<double> sum_over_sources(const Graph& graph, std::span<const Index> sources,
                                    const RunOptions& options) {
  const std::size_t width = search_count(graph, sources.size());
  VertexData<double> scores(graph);
  std::uint64_t done = 0;
  SavedState state;
  state.add_vertices(scores.local.data());
  state.add_shared(done);
  Checkpointer checkpointer(graph, options, "betweenness");
  checkpointer.resume(state);
  const auto add_rest = [&]<class Real>(Searches<Real>&& group) {
    while (done < sources.size()) {
      const auto round = sources.subspan(done, std::min(16 * width, sources.size() - done));
      if (!add_scores(graph, group, round, scores, options.progress)) return false;
      done += round.size();
      checkpointer.end_round(state);
    }
    return true;
  };
  if (add_rest(Searches<double>(graph, width))) return scores;
  // Two corners of a grid of 1,000 by 1,000 have 10^600 shortest paths between them.
  if (add_rest(Searches<long double>(graph, width))) return scores;
  throw InputError("two vertices have more shortest paths than can be counted");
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
  VertexData<double> scores = sum_over_sources(graph, sources, options);
  const double scale = (graph.directed() ? 1 : 0.5) * graph.vertex_count() / count;
  for_each_vertex(graph, [&](const Vertex& vertex) { scores[vertex] *= scale; });
  recording.stats.supersteps = count;
  recording.stats.updates = std::uint64_t{count} * graph.layout().master_count;
  recording.finish();
  return scores;
}

}  // namespace gasket
