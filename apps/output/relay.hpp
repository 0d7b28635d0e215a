#pragma once

#include <gasket/cluster/cluster.hpp>
#include <gasket/graph/output_file.hpp>

#include <functional>
#include <string>

// Streams every worker's output to rank 0's file, in rank order. Rank 0 asks for a few pieces at a
// time, so no worker ever holds much of it.

namespace gasket {

/// On every other rank: sends `make(0)` to `make(count - 1)`, which are made in parallel.
void send_pieces(Cluster& cluster, std::size_t count,
                 const std::function<std::string(std::size_t)>& make);

/// On rank 0.
void write_peers_pieces(Cluster& cluster, OutputFile& file);

}  // namespace gasket
