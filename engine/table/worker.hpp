#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/engine/table/cache.hpp>
#include <gasket/engine/table/cells.hpp>
#include <gasket/engine/table/master.hpp>

#include <oneapi/tbb/rw_mutex.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <stop_token>
#include <thread>
#include <vector>

namespace gasket::tables {

/// One worker's side of a table: the lock around its cells, and the thread that serves the others.
class Worker {
 public:
  Worker(Cluster& cluster, TableSpec spec);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  const TableSpec& spec() const { return spec_; }
  std::uint64_t clocks() const { return clocks_; }
  double seconds_waited() const { return seconds_waited_; }

  // Where the number of rows is fixed.
  void pull(std::span<const Slot> slots, std::byte* values);
  void push(std::span<const Slot> slots, const std::byte* updates);

  // Where it is not.
  void pull(std::span<const std::uint64_t> keys, std::byte* values);
  void pull(std::span<const std::uint64_t> keys, const detail::VisitCell& visit);
  void push(std::span<const std::uint64_t> keys, std::span<const std::uint32_t> columns,
            const std::byte* updates);

  void clock();
  void synchronize(Header::Kind kind = Header::Kind::updates);

  // These follow a synchronization.
  std::vector<std::uint64_t> own_keys();
  Bytes save();
  void restore(std::vector<Bytes> pieces);

 private:
  using Lock = std::unique_lock<tbb::rw_mutex>;
  using UseRows = std::function<void(std::span<const Cells::Row* const>)>;

  bool is_alone() const { return cluster_.size() == 1; }
  void apply_own(std::span<const Slot> slots, const std::byte* updates);
  void with_rows(std::span<const std::uint64_t> keys, const UseRows& use);
  void fetch(std::vector<std::uint64_t> keys);
  void end_clock(Lock& lock, const Header& header);
  void await(Lock& lock, const std::function<bool()>& is_ready);

  void serve(const std::stop_token& stop);
  void handle(Message message);
  void change_or_fail(const std::function<void()>& change);

  Cluster& cluster_;
  const TableSpec spec_;
  const ChannelLease lease_;
  const Channel channel_ = lease_.channel();
  const int exceptions_at_start_ = std::uncaught_exceptions();
  std::atomic<std::uint64_t> clocks_ = 0;
  std::atomic<double> seconds_waited_ = 0;
  std::mutex clocking_;
  std::mutex fetching_;

  tbb::rw_mutex mutex_;  // for all below; unlike std::shared_mutex, readers cannot starve a writer
  std::condition_variable_any news_;
  Cells cells_;
  Master master_;
  Cache cache_;
  Clock clock_ = 0;
  bool is_closing_ = false;
  std::exception_ptr failure_;

  std::jthread server_;
};

}  // namespace gasket::tables
