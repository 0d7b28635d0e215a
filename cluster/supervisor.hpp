#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/cluster/outcome.hpp>

#include <functional>
#include <vector>

namespace gasket {

using WorkerMain = std::function<Outcome(Cluster&)>;

/// Forks `workers` processes that each run `main`, and watches them until all have returned or one
/// has failed. When this returns or throws, all of them are gone.
std::vector<Outcome> supervise(int workers, const WorkerMain& main);

}  // namespace gasket
