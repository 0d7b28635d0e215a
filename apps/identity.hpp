#pragma once

#include <gasket/apps/settings.hpp>

// What a job's workers, and a job and its checkpoints, must have in common: options and input.

namespace gasket {

/// All files that the graph is made from. Throws InputError if one is missing.
std::vector<std::string> input_files(const Settings& settings);

/// Never throws for an input that cannot be read, so that all workers get to hear of it.
Terms terms_for_workers(const Settings& settings);

/// Collective. Throws InputError for an input that cannot be read twice.
Terms terms_for_checkpoints(Cluster& cluster, const Settings& settings);

}  // namespace gasket
