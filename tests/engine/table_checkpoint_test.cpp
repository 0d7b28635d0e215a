// Checkpoints of jobs that have no graph: on tables, and on collectives.

#include <gasket/base/random.hpp>
#include <gasket/cluster/all_reduce.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/engine/checkpoint/checkpoints.hpp>
#include <gasket/engine/table.hpp>

#include <gmock/gmock.h>

#include <csignal>
#include <numeric>

#include "cluster/launchers.hpp"
#include "support/files.hpp"

namespace gasket::test::graphless_checkpoints {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr std::uint64_t rounds = 6;

/// Called in each round, between the work and its exchange.
using Mishap = std::function<void(int rank, std::uint64_t round)>;
/// Returns the result, and the round that it began with.
using Program =
    std::function<std::pair<Bytes, std::uint64_t>(Cluster&, const RunOptions&, const Mishap&)>;

/// Reals whose bits depend on every round and on the order of each sum.
auto iterate_by_all_reduce(Cluster& cluster, const RunOptions& options, const Mishap& mishap) {
  std::vector<double> model(30'000, 1);
  SavedState state;
  state.add_shared(model);
  Checkpointer checkpointer(cluster, options, "iterate");
  const std::uint64_t first = checkpointer.resume(state);
  for (std::uint64_t round = first; round < rounds; ++round) {
    Random random(round, cluster.rank());
    for (double& weight : model) weight *= random.real();
    mishap(cluster.rank(), round);
    all_reduce_in_place(cluster, model);
    checkpointer.end_round(state);
  }
  return std::pair(to_bytes(model), first);
}

/// Counts in a table of each kind, with the same result on any number of workers. At a checkpoint,
/// some updates are held by the filter, and some are under way.
auto count_in_tables(Cluster& cluster, const RunOptions& options, const Mishap& mishap) {
  const auto add_twice_over = [](std::span<int> row, std::span<const int> update) {
    row[1] += update[0];  // the state
    row[0] = 2 * row[1];
  };
  const auto initial = [](RowKey key, std::span<int> row) { row[1] = static_cast<int>(key % 7); };
  Table<int> fixed(cluster, {.rows = 9, .staleness = 2, .filter = at_least(50)});
  Table<int> open(cluster, {.state_width = 1, .staleness = free_running, .initial = initial},
                  add_twice_over);
  SparseTable<int> sparse(cluster, {});
  int rounds_run = 0;
  SavedState state;
  fixed.save_in(state);
  state.add_shared(rounds_run);
  open.save_in(state);
  sparse.save_in(state);

  std::vector<RowKey> narrow(9);
  std::iota(narrow.begin(), narrow.end(), 0);
  std::vector<RowKey> wide(narrow.size());
  std::ranges::transform(narrow, wide.begin(), mix);
  sparse.pull(wide);  // which must not outlive the resumption

  Checkpointer checkpointer(cluster, options, "count");
  const std::uint64_t first = checkpointer.resume(state);
  for (std::uint64_t round = first; round < rounds; ++round) {
    ++rounds_run;
    for (int item = cluster.rank(); item < 12; item += cluster.size()) {
      const std::uint64_t draw = Random(round, item)();
      const std::array amount = {item + 1};
      const std::array column = {static_cast<std::uint32_t>(draw >> 62)};
      fixed.push(std::array{narrow[draw % 9]}, amount);
      open.push(std::array{wide[draw % 9]}, amount);
      sparse.push(std::array{wide[draw % 9]}, column, amount);
    }
    mishap(cluster.rank(), round);
    fixed.clock();
    open.clock();
    sparse.clock();
    checkpointer.end_round(state);
  }
  fixed.synchronize();
  open.synchronize();
  std::vector<int> counts(18);
  fixed.pull(narrow, std::span(counts).first(9));
  open.pull(wide, std::span(counts).last(9));
  return std::pair(to_bytes(counts, sparse.pull(wide), rounds_run), first);
}

class GraphlessCheckpoints : public testing::Test {
 public:
  /// Returns the failure, if there is one. Workers may be processes, so the result comes by file.
  std::string attempt(int workers, const Program& program, const Mishap& mishap = none) const {
    const Job job = [&](Cluster& cluster) {
      Checkpoints checkpoints(cluster, options);
      const auto [bytes, first] = program(cluster, {.checkpoints = &checkpoints}, mishap);
      require(all_gather(cluster, bytes) == std::vector(workers, bytes));
      if (cluster.rank() != 0) return;
      folder.write("result", {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      folder.write("first", std::to_string(first));
    };
    return failure_of([&] {
      launcher({.workers = workers, .threads = 1, .restart = restart_while_advancing(options)},
               job);
    });
  }

  std::string undisturbed(int workers, const Program& program) const {
    EXPECT_EQ(attempt(workers, program), "");
    fs::remove_all(options.folder);
    const std::string bytes = result();
    fs::remove(folder / "result");
    return bytes;
  }

  /// Kills worker 1 in round 3 and worker 0 in round 5, once each.
  Mishap kills() const {
    return [this](int rank, std::uint64_t round) {
      const std::string mark = "killed-" + std::to_string(round);
      if (round != 5U - (2 * rank) || rank > 1 || fs::exists(folder / mark)) return;
      folder.write(mark, "");
      std::raise(SIGKILL);
    };
  }

  static Mishap fails_in(std::uint64_t fatal) {
    return [fatal](int /*rank*/, std::uint64_t round) {
      if (round == fatal) throw std::runtime_error("tripped");
    };
  }

  static void none(int /*rank*/, std::uint64_t /*round*/) {}
  std::string result() const { return contents_of(folder / "result"); }
  std::string first_round() const { return contents_of(folder / "first"); }

  void (*launcher)(const LaunchOptions&, const Job&) = launch_in_process;
  TempFolder folder;
  CheckpointOptions options = {.folder = folder / "saved", .every_rounds = 2};
};

class KilledWorkers : public GraphlessCheckpoints {
 protected:
  void SetUp() override {
    if (GASKET_SANITIZED != 0) GTEST_SKIP() << "ThreadSanitizer misreads ZeroMQ";
    launcher = launch;
  }
};

TEST_F(KilledWorkers, AProgramOnAllReduceEndsWithTheSameBits) {
  const std::string expected = undisturbed(3, iterate_by_all_reduce);
  EXPECT_EQ(attempt(3, iterate_by_all_reduce, kills()), "");
  EXPECT_EQ(first_round(), "4");
  EXPECT_TRUE(result() == expected);
}

TEST_F(KilledWorkers, TablesEndWithEachUpdateOnce) {
  const std::string expected = undisturbed(1, count_in_tables);
  EXPECT_EQ(attempt(3, count_in_tables, kills()), "");
  EXPECT_EQ(first_round(), "4");
  EXPECT_EQ(result(), expected);
}

TEST_F(GraphlessCheckpoints, TablesResumeOnOtherNumbersOfWorkers) {
  const std::string expected = undisturbed(2, count_in_tables);
  EXPECT_THAT(attempt(3, count_in_tables, fails_in(3)), HasSubstr("tripped"));
  EXPECT_THAT(attempt(1, count_in_tables, fails_in(5)), HasSubstr("tripped"));
  EXPECT_EQ(attempt(4, count_in_tables), "");
  EXPECT_EQ(first_round(), "4");
  EXPECT_EQ(result(), expected);
}

TEST_F(GraphlessCheckpoints, TablesOfTheFirstFormatResume) {
  const std::string expected = undisturbed(1, count_in_tables);
  fs::copy(fs::path(GASKET_SOURCE_DIR) / "tests/engine/saved/tables-v1", options.folder,
           fs::copy_options::recursive);
  EXPECT_EQ(attempt(3, count_in_tables), "");
  EXPECT_EQ(first_round(), "2");
  EXPECT_EQ(result(), expected);
}

TEST_F(GraphlessCheckpoints, ATableOfAnotherShapeIsRefused) {
  const auto with_width = [](std::size_t width) -> Program {
    return [width](Cluster& cluster, const RunOptions& run_options, const Mishap& /*mishap*/) {
      Table<int> table(cluster, {.width = width});
      SavedState state;
      table.save_in(state);
      Checkpointer checkpointer(cluster, run_options, "shape");
      checkpointer.save(state, checkpointer.resume(state) + 1);
      return std::pair(Bytes(), std::uint64_t{0});
    };
  };
  EXPECT_EQ(attempt(2, with_width(2)), "");
  EXPECT_THAT(attempt(3, with_width(3)),
              HasSubstr("input: the checkpoint holds a table of another"));
}

}  // namespace gasket::test::graphless_checkpoints
