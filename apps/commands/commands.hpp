#pragma once

#include <gasket/apps/command.hpp>

#include <vector>

// The commands of `gasket`, by family. Each owns what its flags point to.

namespace gasket::commands {

std::vector<Command> analytics();
std::vector<Command> data();

}  // namespace gasket::commands
