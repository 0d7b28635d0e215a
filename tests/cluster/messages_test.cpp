#include <gasket/cluster/collectives.hpp>

#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "launchers.hpp"

namespace gasket::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

using Messages = EitherLauncher;
INSTANTIATE_TEST_SUITE_P(Cluster, Messages, both_launchers());

int receive_int(Cluster& cluster, int peer, Channel channel) {
  return from_bytes<int>(cluster.receive(peer, channel).bytes);
}

Bytes pattern(std::size_t size) {
  Bytes bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>(i % 251);
  return bytes;
}

TEST_P(Messages, KeepTheirOrderAndNoChannelHoldsUpAnother) {
  const auto job = [](Cluster& cluster) {
    const int peer = 1 - cluster.rank();
    for (int i = 0; i < 5000; ++i) cluster.send(peer, Channel::updates, to_bytes(i));
    cluster.send(peer, Channel::to_masters, to_bytes(-1));
    require(receive_int(cluster, peer, Channel::to_masters) == -1);
    for (int i = 0; i < 5000; ++i) require(receive_int(cluster, peer, Channel::updates) == i);
    require(cluster.bytes_sent() == 5001 * sizeof(int));
  };
  EXPECT_EQ(run({2, 1}, job), "");
}

TEST_P(Messages, OfAnySizeArriveWholeAndAligned) {
  const auto job = [](Cluster& cluster) {
    const int peer = 1 - cluster.rank();
    const std::array sizes = {0, 1, 7, 33, 34, 255, 256, 8191, 8193, 3'000'001};
    for (const int size : sizes) cluster.send(peer, Channel::updates, pattern(size));
    for (const int size : sizes) {
      const Message message = cluster.receive(peer, Channel::updates);
      require(message.sender == peer);
      require(std::ranges::equal(message.bytes, pattern(size)));
      require(reinterpret_cast<std::uintptr_t>(message.bytes.data()) % 8 == 0);
    }
  };
  EXPECT_EQ(run({2, 1}, job), "");
}

TEST_P(Messages, AreSentByManyThreadsWhileOneWaits) {
  const auto job = [](Cluster& cluster) {
    constexpr int senders = 4;
    constexpr int each = 500;
    std::vector<std::jthread> threads(senders);
    for (int thread = 0; thread < senders; ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (int i = 0; i < each; ++i) {
          for_each_peer(cluster, [&](int peer) {
            cluster.send(peer, Channel::updates, to_bytes(std::pair(thread, i)));
          });
        }
      });
    }
    std::array<std::array<int, senders>, 3> expected{};
    for (int count = 0; count < 2 * senders * each; ++count) {
      const Message message = cluster.receive_any(Channel::updates, 1min).value_or(Message{});
      const auto [thread, i] = from_bytes<std::pair<int, int>>(message.bytes);
      require(i == expected.at(message.sender).at(thread)++);
    }
  };
  EXPECT_EQ(run({3, 1}, job), "");
}

TEST_P(Messages, ThatHaveNotComeAreNotWaitedForBeyondPatience) {
  const auto job = [](Cluster& cluster) {
    const int peer = 1 - cluster.rank();
    require(!cluster.try_receive(peer, Channel::updates));
    require(!cluster.receive_any(Channel::updates, 0ms));
    require(!cluster.receive_any(Channel::updates, 5ms));
    barrier(cluster);
    cluster.send(peer, Channel::updates, {});
    barrier(cluster);
    require(cluster.try_receive(peer, Channel::updates).has_value());
  };
  EXPECT_EQ(run({2, 1}, job), "");
}

TEST_P(Messages, OutliveTheirSenderAndMayStayUnread) {
  const auto job = [](Cluster& cluster) {
    constexpr std::size_t size = 30'000'000;
    cluster.send((cluster.rank() + 1) % 3, Channel::to_mirrors, Bytes(size));
    if (cluster.rank() == 1) cluster.send(0, Channel::updates, Bytes(size));
    if (cluster.rank() == 0) require(cluster.receive(1, Channel::updates).bytes.size() == size);
  };
  EXPECT_EQ(run({3, 1}, job), "");
}

TEST_P(Messages, FromAWorkerThatHasReturnedAreNotAwaited) {
  const auto waits_for_one = [](Cluster& cluster) {
    if (cluster.rank() != 1) barrier(cluster);
  };
  EXPECT_THAT(run({3, 1}, waits_for_one), HasSubstr("from worker 1, whose job has returned"));

  const auto waits_for_any = [](Cluster& cluster) {
    while (cluster.rank() == 2) cluster.receive_any(Channel::updates, 1ms);
  };
  EXPECT_THAT(run({3, 1}, waits_for_any), HasSubstr("worker 2: waits for a message"));
}

TEST_P(Messages, GoOnlyToOtherWorkers) {
  for (const int peer : {-1, 0, 2}) {
    EXPECT_THAT(run({2, 1}, [&](Cluster& cluster) { cluster.send(peer, Channel::updates, {}); }),
                HasSubstr("is not the rank of another worker"));
  }
}

TEST_P(Messages, OfCollectivesAreMergedInRankOrder) {
  const auto job = [](Cluster& cluster) {
    const int rank = cluster.rank();
    const std::string all = std::string("abcdefghijklmnop").substr(0, cluster.size());
    const std::vector<char> letters(all.begin(), all.end());
    require(all_reduce(cluster, all.substr(rank, 1)) == all);
    require(all_gather(cluster, all[rank]) == letters);
    require(gather(cluster, all[rank]) == (rank == 0 ? letters : std::vector<char>()));
    require(broadcast(cluster, rank + 7) == 7);

    std::vector<int> parcels(cluster.size());
    for (int to = 0; to < cluster.size(); ++to) parcels[to] = 100 * rank + to;
    parcels = all_to_all(cluster, parcels);
    for (int from = 0; from < cluster.size(); ++from) require(parcels[from] == 100 * from + rank);
  };
  for (const int workers : {1, 2, 3, 16}) EXPECT_EQ(run({workers, 1}, job), "") << workers;
}

TEST(ClusterOfOne, NeedsNoLaunch) {
  Cluster cluster;
  EXPECT_EQ(all_reduce(cluster, 5), 5);
  EXPECT_FALSE(cluster.receive_any(Channel::updates, 1ms));
  EXPECT_EQ(cluster.bytes_sent(), 0);
}

}  // namespace
}  // namespace gasket::test
