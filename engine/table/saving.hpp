#pragma once

#include <gasket/base/bytes.hpp>
#include <gasket/cluster/cluster.hpp>
#include <gasket/engine/table/cells.hpp>

#include <vector>

// A table in a checkpoint: each worker's piece has the cells that it is the master of.

namespace gasket::tables {

std::vector<Slot> own_slots(const Cells& cells, int rank);

Bytes save_piece(const TableSpec& spec, const Cells& cells, int rank);

/// Each worker brings some of the pieces, and gets batches of the cells that it is to hold.
/// Collective. Throws InputError if they are of another table.
std::vector<Bytes> share_out_pieces(Cluster& cluster, const TableSpec& spec,
                                    std::vector<Bytes> pieces);

void restore_batches(const TableSpec& spec, Cells& cells, const std::vector<Bytes>& batches);

}  // namespace gasket::tables
