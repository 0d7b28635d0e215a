#pragma once

#include <gasket/cluster/cluster.hpp>

#include <functional>

namespace gasket {

struct LaunchOptions {
  int workers = 1;
  int threads = 0;  ///< per worker; 0 shares out the usable cores
  /// Fork a single worker too, so that its death, as by lack of memory, gets a message.
  bool always_fork = false;
};

using Job = std::function<void(Cluster&)>;

/// Runs `job` on each of `options.workers` local processes, and returns when all have finished. One
/// worker runs in the calling process. If a worker throws or dies, all end, and this throws with
/// that worker's message: an InputError as it is, anything else with the worker's rank.
///
/// Several workers are forked, so no other thread may be using TBB. SIGINT, SIGTERM and SIGHUP end
/// the workers and then take their usual course in the caller, as does a worker's SIGPIPE.
void launch(const LaunchOptions& options, const Job& job);

/// The same, with threads of the calling process as the workers: for tests and debuggers.
void launch_in_process(const LaunchOptions& options, const Job& job);

}  // namespace gasket
