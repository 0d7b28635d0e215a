#pragma once

#include <gasket/partition/cut.hpp>
#include <gasket/partition/graph.hpp>

#include <cstdint>
#include <vector>

// A cut in any number of parts, apart from the one by which a graph lies on its workers. All of
// this is collective.

namespace gasket {

HeldParts cut(const Graph& graph, const CutOptions& options);

struct PartSize {
  std::uint64_t edges = 0;
  std::uint64_t masters = 0;
  std::uint64_t mirrors = 0;
  std::uint64_t mirrors_elsewhere = 0;  ///< of its masters
};

/// What each part would hold as a worker.
std::vector<PartSize> measure(const Graph& graph, const HeldParts& held, int part_count);

}  // namespace gasket
