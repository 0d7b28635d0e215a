#include <gasket/base/error.hpp>
#include <gasket/base/parallel.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <utility>
#include <vector>

#include "support/threads.hpp"

namespace gasket {
namespace {

using test::on_threads;

TEST(Parallel, VisitsEachIndexOnce) {
  for (const int threads : {1, 4}) {
    for (const std::size_t count : {0UL, 1UL, light_grain, 5 * light_grain + 1}) {
      std::vector<int> visits(count);
      on_threads(threads, [&] { parallel_each(count, [&](std::size_t i) { ++visits.at(i); }); });
      EXPECT_EQ(visits, std::vector(count, 1));
    }
  }
}

TEST(Parallel, CutsTheSameSlicesOnAnyThreads) {
  using Slices = std::vector<std::pair<std::size_t, std::size_t>>;
  for (const int threads : {1, 2, 5}) {
    Slices slices(slice_count(25, 10));
    on_threads(threads, [&] {
      parallel_slices(
          25, 10, [&](std::size_t begin, std::size_t end) { slices[begin / 10] = {begin, end}; });
    });
    EXPECT_EQ(slices, (Slices{{0, 10}, {10, 20}, {20, 25}}));
  }
}

TEST(Parallel, KeepsAThreadsScratchSpaceToOneTaskDespiteInnerLoops) {
  std::vector<std::atomic<int>> users(4);
  std::atomic<int> clashes = 0;
  std::atomic<int> inner_calls = 0;
  on_threads(4, [&] {
    parallel_tasks(500, [&](std::size_t /*task*/) {
      std::atomic<int>& mine = users.at(thread_index());
      clashes += mine++;
      parallel_tasks(20, [&](std::size_t /*task*/) { ++inner_calls; });
      --mine;
    });
  });
  EXPECT_EQ(clashes, 0);
  EXPECT_EQ(inner_calls, 500 * 20);
}

TEST(Parallel, PassesOnAnExceptionAndThenWorksAgain) {
  const auto fail_once = [](std::size_t task) {
    if (task == 3) throw InputError("bad");
  };
  std::atomic<int> calls = 0;
  on_threads(4, [&] {
    EXPECT_THROW(parallel_tasks(1000, fail_once), InputError);
    parallel_tasks(1000, [&](std::size_t /*task*/) { ++calls; });
  });
  EXPECT_EQ(calls, 1000);
}

// Otherwise the code after the inner loop would go on with results that were never computed.
TEST(Parallel, NeverReturnsFromAHalfDoneInnerLoopWhenAnOuterTaskThrows) {
  std::atomic<bool> inner_started = false;
  std::atomic<bool> half_done = false;
  const auto outer = [&](std::size_t task) {
    if (task == 0) {
      inner_started.wait(false);
      throw InputError("bad");
    }
    std::atomic<int> calls = 0;
    parallel_tasks(1'000'000, [&](std::size_t /*task*/) {
      if (calls++ > 0) return;
      inner_started = true;
      inner_started.notify_one();
    });
    half_done = calls < 1'000'000;
  };
  on_threads(4, [&] { EXPECT_THROW(parallel_tasks(2, outer), InputError); });
  EXPECT_FALSE(half_done);
}

}  // namespace
}  // namespace gasket
