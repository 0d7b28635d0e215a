#pragma once

#include <gasket/base/stopwatch.hpp>
#include <gasket/engine/checkpoint/checkpoints.hpp>
#include <gasket/engine/options.hpp>
#include <gasket/partition/graph.hpp>

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace gasket {

using Metric = std::variant<std::int64_t, double>;

struct CutStats {
  double replication_factor = 1;
  double edge_balance = 1;
  int parts = 1;
};

/// What a worker spent on a stretch of its run.
struct Usage {
  double seconds = 0;
  double waited = 0;  ///< of those seconds, for messages
  std::uint64_t bytes_sent = 0;

  double worked() const { return seconds - waited; }
};

/// Adds what the worker spends while this lives to a total.
class UsageMeter {
 public:
  UsageMeter(const Cluster& cluster, Usage& total);
  UsageMeter(const UsageMeter&) = delete;
  UsageMeter& operator=(const UsageMeter&) = delete;
  ~UsageMeter();

 private:
  const Cluster* cluster_;
  Usage* total_;
  TimeSpent time_;
  Usage before_;
};

struct WorkerStats {
  Usage loading;  ///< until the graph is cut and laid out, or the rows are read
  Usage computing;
  Usage writing;
  std::uint64_t peak_memory_bytes = 0;
  std::uint64_t edges = 0;
  Index masters = 0;
  Index mirrors = 0;
  int threads = 0;
  int cores = 0;
  std::uint64_t name_of_cores = 0;  ///< the same for workers that share them
};

struct TaskStats {
  const Graph* graph;  ///< null if the command read none
  CutStats cut;
  RunStats run;
  std::vector<WorkerStats> workers;  ///< only on rank 0
  double load_seconds;
  double partition_seconds;
  double build_seconds;
  double compute_seconds;
  double write_seconds;
  double total_seconds;
  std::map<std::string, Metric> metrics;
  std::optional<Checkpoints::Counts> checkpoints;
};

const char* name_of(Engine engine);

/// What --stats writes.
std::string to_json(const TaskStats& stats);

}  // namespace gasket
