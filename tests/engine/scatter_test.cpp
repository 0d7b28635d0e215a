#include <chrono>
#include <thread>

#include "engine/suite.hpp"

namespace gasket::test {
namespace {

/// Each vertex changes its ghost and scatters once, and adds up the messages that it gets.
struct Post {
  struct Ghost {
    Word fixed;
    Word fresh = 0;
  };
  struct Value {
    Ghost shown;
    Word received = 0;
  };
  using Messages = Plus<Word>;

  Value initial(const Vertex& vertex) const { return {{vertex.id()}}; }
  Ghost publish(const auto& vertex) const { return vertex.value.shown; }
  void apply(auto& vertex, auto& context) const {
    vertex.value.received += context.message();
    if (std::exchange(vertex.value.shown.fresh, mix(vertex.id())) == 0) context.scatter();
  }
};

struct EdgePost : Post {
  static constexpr auto scatter_edges = Edges::all;
  static constexpr auto weights = Merge::last;

  void scatter(auto& edge) const { edge.signal(hash(edge.weight(), edge.outgoing())); }
  static Word term(Word /*self*/, Word /*neighbour*/, const Arc& arc) {
    return hash(arc.edge->last, arc.outgoing);
  }
  static Word hash(double weight, bool outgoing) {
    return mix(static_cast<Word>(8 * weight) + (outgoing ? 1 : 0));
  }
};

struct SelfPost : Post {
  static constexpr auto scatter_edges = Edges::in;

  void scatter(const Ghost& self, auto& edge) const { edge.signal(self.fresh); }
  static Word term(Word self, Word /*neighbour*/, const Arc& /*arc*/) { return mix(self); }
};

struct NeighbourPost : Post {
  static constexpr auto scatter_edges = Edges::out;

  void scatter(const Ghost& self, const Ghost& neighbour, auto& edge) const {
    edge.signal(self.fresh ^ neighbour.fixed);
  }
  static Word term(Word self, Word neighbour, const Arc& /*arc*/) { return mix(self) ^ neighbour; }
};

template <class P>
void expect_post(const Model& model, const Graph& graph, const RunOptions& options) {
  std::vector<Word> expected(model.size());
  for (const Arc& arc : model.arcs(P::scatter_edges)) {
    expected[arc.neighbour] += P::term(model.ids[arc.vertex], model.ids[arc.neighbour], arc);
  }
  // A list of all vertices takes the sparse path, and no list the dense one.
  for (const Start<P>& start : {Start<P>{}, Start<P>{.active = VertexSet(graph, true)}}) {
    const auto values = run(graph, P{}, options, start).values;
    EXPECT_EQ(in_id_order(graph, [&](Index i) { return values.local[i].received; }), expected);
  }
}

TEST_P(AnyEngine, DeliversEachMessageOnceOverInOutAndAllEdges) {
  on_random_graphs([](const Model& model, const Graph& graph) {
    expect_post<EdgePost>(model, graph, options());
    expect_post<SelfPost>(model, graph, options());
    expect_post<NeighbourPost>(model, graph, options());
  });
}

template <bool lock_free>
struct Distance {
  using Value = double;
  using Messages = Min<double>;
  static constexpr auto scatter_edges = Edges::out;
  static constexpr auto weights = Merge::least;
  static constexpr bool tolerates_stale_reads = lock_free;

  double initial(const Vertex& /*vertex*/) const { return Messages::identity(); }
  double priority(double offer) const { return -offer; }
  void apply(auto& vertex, auto& context) const {
    if (context.message() >= vertex.value) return;
    vertex.value = context.message();
    context.scatter();
  }
  void scatter(double self, auto& edge) const { edge.signal(self + edge.weight()); }
};

/// Returns whether the run was right, on every worker alike.
bool finds_distances(const Model& model, const Graph& graph, const RunOptions& options,
                     Index source, bool lock_free) {
  const std::vector<std::pair<VertexId, double>> signals = {{model.ids[source], 0}};
  const VertexData<double> found =
      lock_free ? run(graph, Distance<true>{}, options, {.signals = signals}).values
                : run(graph, Distance<false>{}, options, {.signals = signals}).values;
  return in_id_order(graph, found) == model.distances(source, true);
}

TEST_P(AnyEngine, SpreadsMessagesUntilNoneIsLeft) {
  on_random_graphs([](const Model& model, const Graph& graph) {
    const Index source = model.index_of(model.listings[0].source);
    EXPECT_TRUE(finds_distances(model, graph, options(), source, true));
    EXPECT_TRUE(finds_distances(model, graph, options(), source, false));
  });
}

TEST(Async, NeverHangsOrStopsEarlyInAThousandRuns) {
  for (int seed = 0; seed < 20; ++seed) {
    const Model model = random_model(seed, 25, 60, {.directed = seed % 2 == 0, .weighted = true});
    Rig rig = {1 + (seed % 4), 1 + (seed % 3 / 2), Partitioner::hash, Engine::async};
    rig.with(model, [&](const Graph& graph) {
      for (Index turn = 0; turn < 50; ++turn) {
        RunOptions options = rig.options();
        options.scheduler = static_cast<Scheduler>(turn % 3);
        ASSERT_TRUE(finds_distances(model, graph, options, turn % model.size(), turn % 2 == 0))
            << "seed " << seed << ", turn " << turn;
      }
    });
  }
}

TEST(Async, WaitsForTheOneMessageThatIsInFlightAlongAPath) {
  const Model model = path_model(1000);
  const Rig rig = {3, 1, Partitioner::hash, Engine::async};
  rig.with(model, [&](const Graph& graph) {
    for (int turn = 0; turn < 6; ++turn) {
      EXPECT_TRUE(finds_distances(model, graph, rig.options(), 0, turn > 0));
    }
  });
}

/// Pulls the least index along in-edges. Its scatter only signals, which an engine may skip when
/// every vertex is about to run, as they do after each of the first `eager_steps`.
struct PullLeast {
  using Value = Index;
  using Combine = Min<Index>;
  static constexpr auto gather_edges = Edges::in;
  static constexpr auto scatter_edges = Edges::out;
  static constexpr bool tolerates_stale_reads = true;

  std::uint64_t eager_steps = 0;
  bool slow = false;

  Index initial(const Vertex& vertex) const { return vertex.index(); }
  Index gather(Index neighbour) const { return neighbour; }
  void apply(auto& vertex, Index least, auto& context) const {
    if (least >= vertex.value) return;
    vertex.value = least;
    context.scatter();
  }
  void scatter(auto& edge) const { edge.signal(); }
  void step(Nothing /*totals*/, Step& step) const {
    if (step.number > eager_steps) return;
    step.signal_all();
    if (slow) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
};

TEST_P(AnyEngine, RunsASignalledVertexOnTheValueThatSignalledIt) {
  on_random_graphs([](const Model& model, const Graph& graph) {
    EXPECT_EQ(in_id_order(graph, run(graph, PullLeast{}, options()).values),
              model.least_reaching(Edges::out));
  });
}

TEST_P(AnyEngine, LosesNoSignalAroundAStepThatSignalsAll) {
  const Model model = path_model(40);
  rig().with(model, [&](const Graph& graph) {
    for (int turn = 0; turn < 6; ++turn) {
      const PullLeast program = {.eager_steps = 1U + turn,
                                 .slow = graph.cluster().rank() == turn % rig().workers};
      EXPECT_EQ(in_id_order(graph, run(graph, program, options()).values),
                std::vector<Index>(model.size(), 0));
    }
  });
}

/// Real numbers in its gather, its messages and its totals, so any change of order shows.
struct Churn {
  using Value = double;
  using Combine = Plus<double>;
  using Messages = Plus<double>;
  using Totals = double;
  static constexpr auto gather_edges = Edges::in;
  static constexpr auto scatter_edges = Edges::all;

  VertexId drain;
  double total = 1;

  double initial(const Vertex& vertex) const { return Random(vertex.id()).real(); }
  double gather(double neighbour) const { return neighbour; }
  void apply(auto& vertex, double sum, auto& context) const {
    vertex.value = (1 / total) + ((sum + context.message()) / (1 + vertex.degree()));
    context.totals() += vertex.value;
    if (context.random()() % 4 == 0) context.scatter();
    if (vertex.index() % 100 == 0) context.signal(drain, vertex.value);
  }
  void scatter(double self, auto& edge) const { edge.signal(self / 3); }
  void step(double totals, Step& step) {
    total = totals;
    if (step.number % 3 == 0) step.signal_all();
    if (step.number == 7) step.stop();
  }
};

std::vector<double> churned(const Rig& rig) {
  static const Model model = random_model(5, 5000, 40'000);
  std::vector<double> values;
  rig.with(model, [&](const Graph& graph) {
    const auto all = in_id_order(graph, run(graph, Churn{model.ids[7]}, rig.options()).values);
    if (graph.cluster().rank() == 0) values = all;
  });
  return values;
}

TEST(Sync, GivesTheSameBitsAgainAndOnAnyThreads) {
  for (const int workers : {1, 3}) {
    const std::vector<double> first = churned({workers, 1});
    for (const int threads : {1, 2, 4}) EXPECT_EQ(churned({workers, threads}), first);
  }
}

TEST(Sync, GivesTheSameRealsUpToRoundingOnAnyCut) {
  const std::vector<double> alone = churned({});
  for (const Rig& rig : every_cut()) {
    const std::vector<double> values = churned(rig);
    for (std::size_t i = 0; i < alone.size(); ++i) {
      ASSERT_NEAR(values[i], alone[i], 1e-12 * alone[i]) << testing::PrintToString(rig);
    }
  }
}

TEST(Ssp, GivesTheBitsOfSyncWithoutStaleness) {
  for (const Rig& rig : {Rig{2, 2}, Rig{3, 1, Partitioner::hash}}) {
    EXPECT_EQ(churned({rig.workers, rig.threads, rig.partitioner, Engine::ssp, {}, 0}),
              churned(rig));
  }
}

}  // namespace
}  // namespace gasket::test
