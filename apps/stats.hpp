#pragma once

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
};

struct TaskStats {
  const Graph* graph;  ///< null if the command read none
  CutStats cut;
  int threads;
  RunStats run;
  std::vector<std::uint64_t> peak_memory_bytes;  ///< by worker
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
