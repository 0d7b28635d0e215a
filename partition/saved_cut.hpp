#pragma once

#include <gasket/graph/read.hpp>
#include <gasket/partition/graph.hpp>
#include <gasket/partition/placement.hpp>

#include <functional>
#include <string>
#include <vector>

// The .gsc format, which docs/formats.md describes: a graph as the parts of a cut.

namespace gasket {

bool is_saved_cut(const std::string& path);

/// Makes a piece of a file. Any threads may call it.
using MakePiece = std::function<std::string()>;

/// The file is all workers' pieces in rank order. They refer to `graph` and `held`. Collective.
std::vector<MakePiece> saved_cut_pieces(const Graph& graph, const HeldParts& held, int part_count);

/// What one of several readers gets: a run of whole parts, and a range of each side's ids.
struct SavedShare {
  int part_count;
  EdgeTraits traits;
  std::vector<Ids> ranges;
  std::vector<EdgeBlock> blocks;  ///< with indices for ends
};

/// Reads and checks only that share. Throws InputError if it is damaged, or if an option cannot
/// apply.
SavedShare read_saved_cut(const InputOptions& input, Share share);

}  // namespace gasket
