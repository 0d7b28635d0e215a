#pragma once

#include <gasket/cluster/network/membership.hpp>
#include <gasket/cluster/supervisor.hpp>

#include <optional>

namespace gasket {

/// Forks one worker of a launcher's cluster, which runs `main` once all have met. Returns when the
/// whole job has ended, with the cause if it has failed anywhere.
std::optional<Outcome> supervise_member(const Membership& membership, const WorkerMain& main);

}  // namespace gasket
