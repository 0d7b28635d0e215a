// gasket's side of allreduce.py: the best time of summing doubles over plain TCP on loopback.
//
//   mpirun -n 2 allreduce_bench BYTES REPEATS

#include <gasket/base/array.hpp>
#include <gasket/base/stopwatch.hpp>
#include <gasket/cluster/all_reduce.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/cluster/launch.hpp>

#include <algorithm>
#include <exception>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>

namespace {

void measure(gasket::Cluster& cluster, std::size_t count, int repeats) {
  gasket::Array<double> values(count);
  const int rank_sum = cluster.size() * (cluster.size() - 1) / 2;
  double best = std::numeric_limits<double>::infinity();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<double>(i + cluster.rank());
    gasket::barrier(cluster);
    const gasket::Stopwatch stopwatch;
    gasket::all_reduce_in_place(cluster, values);
    best = std::min(best, std::ranges::max(gasket::all_gather(cluster, stopwatch.seconds())));
    for (std::size_t i = 0; i < count; ++i) {
      if (values[i] != static_cast<double>((i * cluster.size()) + rank_sum)) {
        throw std::runtime_error("has a wrong sum");
      }
    }
  }
  if (cluster.rank() == 0) std::cout << best << '\n' << std::flush;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("takes BYTES and REPEATS");
    const std::size_t count = std::stoull(argv[1]) / sizeof(double);
    const int repeats = std::stoi(argv[2]);
    gasket::launch({.network = {.coordinator = "127.0.0.1:7400", .insecure = true}},
                   [&](gasket::Cluster& cluster) { measure(cluster, count, repeats); });
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
