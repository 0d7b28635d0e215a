#pragma once

#include <gasket/cluster/cluster.hpp>

namespace gasket::tables {

/// A channel that no other table of the worker uses. Workers that make and destroy their tables in
/// the same order get the same one.
class ChannelLease {
 public:
  explicit ChannelLease(const Cluster& cluster);
  ChannelLease(const ChannelLease&) = delete;
  ChannelLease& operator=(const ChannelLease&) = delete;
  ~ChannelLease();

  Channel channel() const { return channel_; }

 private:
  const Cluster* cluster_;
  Channel channel_ = Channel::table;
};

}  // namespace gasket::tables
