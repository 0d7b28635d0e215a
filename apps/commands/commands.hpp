#pragma once

#include <gasket/apps/command.hpp>

// The commands of `gasket`. Each owns what its flags point to.

namespace gasket::commands {

Command pagerank();
Command bfs();
Command sssp();
Command wcc();
Command color();

Command info();
Command convert();
Command generate();

}  // namespace gasket::commands
