#include <gasket/engine/table/channel_lease.hpp>

#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

namespace gasket::tables {
namespace {

constexpr int most_tables = 200;

struct Leases {
  std::mutex mutex;
  std::set<std::pair<const Cluster*, Channel>> taken;
};

Leases& leases() {
  static Leases all;
  return all;
}

}  // namespace

ChannelLease::ChannelLease(const Cluster& cluster) : cluster_(&cluster) {
  const std::scoped_lock lock(leases().mutex);
  for (int number = 0; number < most_tables; ++number) {
    channel_ = static_cast<Channel>(static_cast<int>(Channel::table) + number);
    if (leases().taken.emplace(cluster_, channel_).second) return;
  }
  throw std::length_error("at most " + std::to_string(most_tables) + " tables can exist at once");
}

ChannelLease::~ChannelLease() {
  const std::scoped_lock lock(leases().mutex);
  leases().taken.erase({cluster_, channel_});
}

}  // namespace gasket::tables
