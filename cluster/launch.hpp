#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/cluster/terms.hpp>

#include <functional>
#include <optional>
#include <string>

namespace gasket {

/// For workers that a launcher has started, one by one. What is unset here is taken from the
/// environment: GASKET_WORKER_RANK, GASKET_WORLD_SIZE, GASKET_COORDINATOR and GASKET_KEY, and then
/// the variables of Open MPI, MPICH, Slurm and Kubernetes.
struct NetworkOptions {
  std::optional<int> rank;
  std::optional<int> size;     ///< 1 runs this process by itself, whatever has started it
  std::string coordinator;     ///< HOST:PORT, where worker 0 listens
  std::string key;             ///< the path of a file from `write_new_key`
  bool insecure = false;       ///< allows TCP without a key
  double join_timeout = 120;   ///< seconds, for all workers to arrive
  double worker_timeout = 20;  ///< seconds without a sign of life, after which a worker is lost
  /// What all workers must have in common, besides gasket's version.
  std::function<Terms()> terms;
};

struct LaunchOptions {
  int workers = 1;
  int threads = 0;  ///< per worker; 0 shares out the usable cores
  /// Fork a single worker too, so that its death, as by lack of memory, gets a message.
  bool always_fork = false;
  NetworkOptions network;
  /// Asked when a local worker has died or stays stopped. If it agrees, the job starts again.
  std::function<bool(const std::string& cause)> restart;
  /// Gets a line when the workers are slow to arrive.
  std::function<void(const std::string& line)> note;
};

using Job = std::function<void(Cluster&)>;

/// Runs `job` on each of `options.workers` local processes or, under a launcher, as one worker of
/// its cluster. Returns when all have finished. One worker alone runs in the calling process. If a
/// worker throws or is lost, all end, and this throws with that worker's message: an InputError as
/// it is, anything else with the worker's rank.
///
/// Several workers are forked, so no other thread may be using TBB. SIGINT, SIGTERM and SIGHUP end
/// the workers and then take their usual course in the caller, as does a worker's SIGPIPE. After
/// SIGTERM, workers that keep checkpoints first save one.
void launch(const LaunchOptions& options, const Job& job);

/// The same, with threads of the calling process as the workers: for tests and debuggers.
void launch_in_process(const LaunchOptions& options, const Job& job);

/// Makes a cluster's key, in a new file that only its owner can read. Throws InputError if the file
/// exists or cannot be written.
void write_new_key(const std::string& path);

}  // namespace gasket
