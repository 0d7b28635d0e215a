#include <gasket/cluster/all_reduce.hpp>

#include <gasket/base/random.hpp>
#include <gasket/cluster/collectives.hpp>

#include <gmock/gmock.h>

#include <thread>

#include "launchers.hpp"

namespace gasket::test::array_collectives {

/// Numbers of very different sizes, whose sum depends on its order.
std::vector<float> numbers_of(int rank, std::size_t count) {
  Random random(count, rank);
  std::vector<float> numbers(count);
  for (float& number : numbers) {
    number = static_cast<float>((random.real() - 0.5) * static_cast<double>(1 << random() % 20));
  }
  return numbers;
}

constexpr std::array<std::size_t, 5> lengths = {0, 1, 1000, 20'011, 700'001};

class ArrayCollectives : public EitherLauncher {};
INSTANTIATE_TEST_SUITE_P(On, ArrayCollectives, both_launchers());

TEST_P(ArrayCollectives, AllReduceGivesEveryWorkerTheBitsOfASumInRankOrder) {
  const Job job = [](Cluster& cluster) {
    for (const std::size_t length : lengths) {
      std::vector<float> expected = numbers_of(0, length);
      for (int rank = 1; rank < cluster.size(); ++rank) {
        std::ranges::transform(expected, numbers_of(rank, length), expected.begin(), std::plus());
      }
      std::vector<float> values = numbers_of(cluster.rank(), length);
      all_reduce_in_place(cluster, values);
      require(values == expected);
    }
  };
  for (const int workers : {1, 2, 5}) EXPECT_EQ(run({workers, 1}, job), "") << workers;
}

TEST_P(ArrayCollectives, AReducerOfOwnStructsNeedNotCommute) {
  using Digits = std::array<int, 3>;  // which do not divide a chunk evenly
  const Job job = [](Cluster& cluster) {
    std::vector<Digits> values(200'003, {cluster.rank() + 1, 7, cluster.rank()});
    all_reduce_in_place(cluster, std::span(values), [](const Digits& left, const Digits& right) {
      return Digits{(left[0] * 10) + right[0], left[1] + right[1], right[2]};
    });
    require(std::ranges::count(values, Digits{123, 21, 2}) == 200'003);
  };
  EXPECT_EQ(run({3, 1}, job), "");
}

TEST_P(ArrayCollectives, LargeArraysCostTheLeastBandwidth) {
  const Job job = [](Cluster& cluster) {
    constexpr std::size_t size = 4'000'000;
    constexpr std::size_t slack = 1000;
    std::vector<char> values(size);
    all_reduce_in_place(cluster, values);
    const std::uint64_t sent = cluster.bytes_sent();
    require(sent < (2 * size * 3 / 4) + slack);
    broadcast_in_place(cluster, values);
    require(cluster.bytes_sent() - sent < size + slack);
  };
  EXPECT_EQ(run({4, 1}, job), "");
}

TEST_P(ArrayCollectives, BroadcastStartsFromAnyRoot) {
  const Job job = [](Cluster& cluster) {
    for (const std::size_t length : lengths) {
      for (const int root : {0, cluster.size() - 1}) {
        std::vector<float> values = numbers_of(cluster.rank(), length);
        broadcast_in_place(cluster, values, root);
        require(values == numbers_of(root, length));
      }
    }
  };
  for (const int workers : {1, 3}) EXPECT_EQ(run({workers, 1}, job), "") << workers;
}

TEST_P(ArrayCollectives, GatherJoinsArraysOfAnyLengths) {
  const Job job = [](Cluster& cluster) {
    const auto part_of = [](int rank) { return numbers_of(rank, lengths.at(4 - rank)); };
    std::vector<float> expected;
    for (int rank = 0; rank < cluster.size(); ++rank) {
      std::ranges::copy(part_of(rank), std::back_inserter(expected));
    }
    require(all_gather_joined(cluster, part_of(cluster.rank())) == expected);
    if (cluster.rank() != 0) expected.clear();
    require(gather_joined(cluster, part_of(cluster.rank())) == expected);
  };
  for (const int workers : {1, 5}) EXPECT_EQ(run({workers, 1}, job), "") << workers;
}

TEST_P(ArrayCollectives, ArraysOfDifferentLengthsAreRefused) {
  for (const std::size_t other : lengths) {
    const Job job = [&](Cluster& cluster) {
      all_reduce_in_place(cluster, std::vector<float>(cluster.rank() == 0 ? 700'000 : other));
    };
    EXPECT_THAT(run({2, 1}, job), testing::HasSubstr("must make matching calls"));
  }
}

TEST_P(ArrayCollectives, AThreadThatWaitsOnOneChannelHoldsUpNoOther) {
  const Job job = [](Cluster& cluster) {
    const int other = 1 - cluster.rank();
    int heard = 0;
    std::jthread waiter(
        [&] { heard = from_bytes<int>(cluster.receive(other, Channel::updates).bytes); });
    for (int round = 0; round < 100; ++round) require(all_reduce(cluster, round) == 2 * round);
    cluster.send(other, Channel::updates, to_bytes(7));
    waiter.join();
    require(heard == 7);
  };
  EXPECT_EQ(run({2, 1}, job), "");
}

}  // namespace gasket::test::array_collectives
