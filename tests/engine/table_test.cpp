#include <gasket/engine/table.hpp>

#include <gasket/cluster/collectives.hpp>

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <thread>

#include "cluster/launchers.hpp"

namespace gasket::test::table_basics {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

double value_of(Table<double>& table, RowKey key) {
  double value = 0;
  table.pull(std::span(&key, 1), std::span(&value, 1));
  return value;
}

void add_to(Table<double>& table, RowKey key, double amount) {
  table.push(std::span(&key, 1), std::span(&amount, 1));
}

std::string failure_on(int workers, const Job& job) {
  return failure_of([&] { launch_in_process({workers, 1}, job); });
}

TEST(Tables, RowsStartAsInitialSaysAndKeysMayRepeat) {
  for (const std::uint64_t rows : {0, 10}) {
    launch_in_process({3, 1}, [&](Cluster& cluster) {
      const auto initial = [](RowKey key, std::span<double> row) {
        row[1] = static_cast<double>(key);
      };
      Table<double> table(cluster, {.rows = rows, .width = 2, .initial = initial});
      table.push(std::vector<std::uint32_t>{7, 2, 7}, std::vector<double>{1, 0, 0, 5, 1, 0});
      table.clock();
      std::vector<double> values(8);
      table.pull(std::vector<std::uint32_t>{7, 9, 2, 7}, values);
      EXPECT_THAT(values, ElementsAre(6, 7, 0, 9, 0, 17, 6, 7));
      EXPECT_EQ(table.clocks(), 1);
    });
  }
}

TEST(Tables, SparseRowsHoldTheirColumnsInOrderAndEachHasOneMaster) {
  launch_in_process({3, 1}, [](Cluster& cluster) {
    SparseTable<double> table(cluster, {});
    const std::uint32_t rank = cluster.rank();
    const RowKey last = ~RowKey{0};
    table.push(std::vector<RowKey>{last, last, 0, last}, std::vector{9 - rank, ~0U, 1U, 3U},
               std::vector<double>{1, 2, 3, rank - 1.0});
    table.synchronize();
    const auto rows = table.pull(std::vector<RowKey>{last, 5, 0});
    EXPECT_THAT(rows[0], ElementsAre(Pair(7, 1), Pair(8, 1), Pair(9, 1), Pair(~0U, 6)));
    EXPECT_THAT(rows[1], ElementsAre());
    EXPECT_THAT(rows[2], ElementsAre(Pair(1, 9)));
    EXPECT_EQ(all_reduce(cluster, table.own_keys().size()), 2);
  });
}

TEST(Tables, TheMastersRuleAndStateDecideWhatAllRead) {
  // The row is the mean of its updates, which a cache cannot know by itself.
  const auto running_mean = [](std::span<double> row, std::span<const double> update) {
    row[1] += update[1];
    row[0] += (update[0] - (update[1] * row[0])) / row[1];
  };
  launch_in_process({3, 1}, [&](Cluster& cluster) {
    Table<double> table(cluster, {.state_width = 1, .update_width = 2}, running_mean);
    const std::vector<RowKey> key = {77};
    table.push(key, std::vector<double>{10.0 * cluster.rank(), 1});
    table.push(key, std::vector<double>{2, 1});
    table.clock();
    EXPECT_DOUBLE_EQ(value_of(table, 77), 6);
  });
}

TEST(Tables, ASynchronousRunRepeatsBitForBit) {
  const auto run = [](int slow) {
    double result = 0;
    launch_in_process({4, 1}, [&](Cluster& cluster) {
      Table<double> table(cluster, {.rows = 4});
      for (int clock = 0; clock < 12; ++clock) {
        if (cluster.rank() == slow) std::this_thread::sleep_for(std::chrono::microseconds(500));
        const double seen = value_of(table, (clock + cluster.rank()) % 4);
        for (int key = 0; key < 4; ++key) add_to(table, key, std::sin(seen + (0.1 * key)) / 3);
        table.clock();
      }
      if (cluster.rank() == 0) result = value_of(table, 1);
    });
    return result;
  };
  EXPECT_EQ(run(1), run(3));
}

TEST(Tables, AStalledWorkerStillServesAndHoldsUpNoMoreThanTheBoundSays) {
  for (const std::optional<int> staleness : {std::optional(3), free_running}) {
    std::latch others_are_ahead(2);
    std::atomic<bool> has_woken = false;
    launch_in_process({3, 1}, [&](Cluster& cluster) {
      Table<double> table(cluster, {.staleness = staleness});
      table.clock();
      if (cluster.rank() == 0) {
        others_are_ahead.wait();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        has_woken = true;
        return;
      }
      for (int clock = 0; clock < staleness.value_or(50); ++clock) {
        add_to(table, clock, 1);
        table.clock();
        for (int key = 0; key < 9; ++key) EXPECT_EQ(value_of(table, (clock * 9) + key + 99), 0);
      }
      others_are_ahead.count_down();
      table.clock();
      EXPECT_TRUE(has_woken || !staleness);
    });
  }
}

TEST(Tables, AFilterSavesBytesAndLosesNothing) {
  const auto bytes_sent = [](const RowFilter<double>& filter) {
    std::atomic<std::uint64_t> bytes = 0;
    launch_in_process({2, 1}, [&](Cluster& cluster) {
      Table<double> table(cluster, {.rows = 200, .filter = filter});
      for (int clock = 0; clock < 20; ++clock) {
        for (RowKey key = 1 - cluster.rank(); key < 200; key += 2) add_to(table, key, -1);
        table.clock();
      }
      EXPECT_EQ(value_of(table, cluster.rank()), filter ? -16 : -20);
      table.synchronize();
      EXPECT_EQ(value_of(table, cluster.rank()), -20);
      bytes += cluster.bytes_sent();
    });
    return bytes.load();
  };
  EXPECT_LT(bytes_sent(at_least(8.0)) * 4, bytes_sent({}));
}

TEST(Tables, ThreadsPushPullAndClockAtOnce) {
  const std::vector<TableOptions<double>> kinds = {
      {.rows = 3}, {.staleness = 1}, {.rows = 3, .staleness = free_running, .hogwild = true}};
  for (const TableOptions<double>& options : kinds) {
    launch_in_process({2, 1}, [&](Cluster& cluster) {
      Table<double> table(cluster, options);
      const auto work = [&](RowKey own) {
        for (int step = 1; step <= 300; ++step) {
          add_to(table, own, 1);
          if (!options.hogwild) add_to(table, 2, 1);
          EXPECT_GE(value_of(table, own), step);
          if (step % 10 == 0) table.clock();
        }
      };
      std::jthread second(work, 1);
      work(0);
      second.join();
      table.synchronize();
      EXPECT_EQ(value_of(table, 0) + value_of(table, 1), 1200);
      EXPECT_EQ(value_of(table, 2), options.hogwild ? 0 : 1200);
    });
  }
}

TEST(Tables, SeveralTablesAndCollectivesShareACluster) {
  const Job job = [](Cluster& cluster) {
    Table<double> lasting(cluster, {.rows = 1});
    for (int round = 1; round <= 10; ++round) {
      Table<double> passing(cluster, {.staleness = 1});
      add_to(passing, round, 2);
      add_to(lasting, 0, 1);
      lasting.clock();
      passing.synchronize();
      require(all_reduce(cluster, value_of(passing, round)) == 18);
      require(value_of(lasting, 0) == 3 * round);
    }
  };
  EXPECT_EQ(failure_on(3, job), "");
}

TEST(Tables, WrongCallsAreRefusedAndChangeNothing) {
  Cluster alone;
  Table<double> table(alone, {.rows = 5});
  const std::vector<double> two = {1, 1};
  const auto push = [&](const auto& keys) { return failure_of([&] { table.push(keys, two); }); };
  EXPECT_EQ(push(std::vector<RowKey>{0, RowKey{1} << 32}),
            "key 4294967296 is not in a table of 5 rows");
  EXPECT_EQ(push(std::vector<std::uint32_t>{0, 5}), "key 5 is not in a table of 5 rows");
  EXPECT_THAT(push(std::vector<RowKey>{0}), HasSubstr("take 8 bytes of numbers, not 16"));
  EXPECT_EQ(value_of(table, 0), 0);

  const auto make = [&](const TableOptions<double>& options) {
    return failure_of([&] { const Table<double> refused(alone, options); });
  };
  EXPECT_THAT(make({.rows = RowKey{1} << 32}), HasSubstr("at most 4294967294"));
  EXPECT_THAT(make({.width = 0}), HasSubstr("width"));
  EXPECT_THAT(make({.update_width = 2}), HasSubstr("need a rule"));
  EXPECT_THAT(make({.staleness = -1}), HasSubstr("staleness"));
  EXPECT_THAT(make({.hogwild = true}), HasSubstr("`rows`"));
}

TEST(Tables, WorkersThatDisagreeOrFailEndTheJob) {
  const Job differing = [](Cluster& cluster) {
    const Table<double> table(cluster, {.staleness = cluster.rank()});
  };
  EXPECT_THAT(failure_on(2, differing), HasSubstr("the same options"));

  const Job unmatched = [](Cluster& cluster) {
    Table<double> table(cluster, {});
    if (cluster.rank() != 1) table.synchronize();
  };
  EXPECT_THAT(failure_on(3, unmatched), HasSubstr("matching calls"));

  const Job throwing = [](Cluster& cluster) {
    Table<double> table(cluster, {});
    if (cluster.rank() == 2) throw InputError("a bad row");
    table.clock();
    ADD_FAILURE() << "went on without worker 2";
  };
  EXPECT_EQ(failure_on(3, throwing), "input: a bad row");

  const Job overflowing = [](Cluster& cluster) {
    Table<double> table(cluster, {.rows = 1}, [](std::span<double> row, auto update) {
      row[0] += update[0];
      if (row[0] > 2) throw std::runtime_error("has diverged");
    });
    add_to(table, 0, 1);
    table.clock();
  };
  EXPECT_THAT(failure_on(3, overflowing), HasSubstr("has diverged"));
}

}  // namespace gasket::test::table_basics
