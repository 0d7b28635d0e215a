#include <gasket/engine/table/saving.hpp>

#include <gasket/base/error.hpp>
#include <gasket/cluster/collectives.hpp>

#include <array>
#include <cstdint>
#include <utility>

namespace gasket::tables {
namespace {

using PieceHead = std::array<std::uint64_t, 5>;

PieceHead piece_head(const TableSpec& spec) {
  constexpr std::uint64_t version = 1;
  return {version, spec.rows, spec.sparse ? 1U : 0U, spec.value_bytes, spec.cell_bytes};
}

/// Adds to each master's parcel a batch of its cells.
void split_by_master(Cluster& cluster, const TableSpec& spec, Reader piece,
                     std::vector<Writer>& parcels) {
  Cells cells(spec, cluster.rank(), cluster.size());
  const Batch batch = cells.read_batch(piece, spec.cell_bytes);
  cells.overwrite(batch);
  std::vector<std::vector<Slot>> slots(cluster.size());
  for (const Slot slot : batch.slots) slots[cells.master_of(slot)].push_back(slot);
  for (int rank = 0; rank < cluster.size(); ++rank) cells.write_cells(slots[rank], parcels[rank]);
}

}  // namespace

std::vector<Slot> own_slots(const Cells& cells, int rank) {
  std::vector<Slot> slots;
  for (Slot slot = 0, count = static_cast<Slot>(cells.count()); slot < count; ++slot) {
    if (cells.master_of(slot) == rank) slots.push_back(slot);
  }
  return slots;
}

Bytes save_piece(const TableSpec& spec, const Cells& cells, int rank) {
  Writer writer;
  writer(piece_head(spec));
  cells.write_cells(own_slots(cells, rank), writer);
  return writer.take();
}

std::vector<Bytes> share_out_pieces(Cluster& cluster, const TableSpec& spec,
                                    std::vector<Bytes> pieces) {
  std::vector<Writer> writers(cluster.size());
  Bytes all;
  for (Bytes& saved : pieces) {
    const Bytes piece = std::move(saved);
    Reader reader(piece);
    if (reader.read<PieceHead>() != piece_head(spec)) {
      throw InputError(
          "the checkpoint holds a table of another shape or version; remove it, or name another "
          "folder");
    }
    if (spec.rows > 0) {
      all.insert(all.end(), piece.begin() + sizeof(PieceHead), piece.end());
    } else {
      split_by_master(cluster, spec, reader, writers);
    }
  }
  if (spec.rows > 0) return all_gather(cluster, all);
  std::vector<Bytes> parcels(writers.size());
  for (std::size_t rank = 0; rank < writers.size(); ++rank) parcels[rank] = writers[rank].take();
  return all_to_all(cluster, std::move(parcels));
}

void restore_batches(const TableSpec& spec, Cells& cells, const std::vector<Bytes>& batches) {
  for (const Bytes& bytes : batches) {
    for (Reader reader(bytes); !reader.empty();) {
      cells.overwrite(cells.read_batch(reader, spec.cell_bytes));
    }
  }
  cells.forget_fetches();
}

}  // namespace gasket::tables
