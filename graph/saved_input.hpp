#pragma once

#include <gasket/graph/read.hpp>

#include <array>
#include <span>
#include <string>

// What all saved forms of a graph have in common when they are given as input.

namespace gasket {

/// False for anything but a regular file.
bool file_starts_with(const std::string& path, const std::array<char, 8>& signature);

/// These throw InputError if the options ask for what was not saved, or if the job cannot use a
/// weight.
void check_options_for_saved(const InputOptions& input, std::span<const Ids> sides, bool directed);
void check_saved_weights(const InputOptions& input, std::span<const double> weights);

}  // namespace gasket
