#include <gasket/engine/checkpoint/rows.hpp>

#include <gasket/base/random.hpp>
#include <gasket/engine/checkpoint/fingerprint.hpp>
#include <gasket/engine/checkpoint/shards.hpp>
#include <gasket/engine/operations.hpp>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace gasket::detail {
namespace {

constexpr std::size_t rows_per_chunk = std::size_t{1} << 14;

using Fields = std::span<const Field>;
using Key = std::array<Index, 4>;  // with zeros after the words that are in use

/// Those of this worker's rows, `words` for each.
struct Keys {
  std::size_t words;
  Array<Index> all;

  std::size_t count() const { return all.size() / words; }
  std::size_t width() const { return words * sizeof(Index); }
  std::span<const std::byte> of(std::size_t row) const {
    return std::as_bytes(std::span(all).subspan(row * words, words));
  }
  std::uint64_t order() const { return checksum(std::as_bytes(std::span(all))); }
};

Keys vertex_keys(const Graph& graph) {
  const Layout& layout = graph.layout();
  return {1, {layout.indices.begin(), layout.indices.begin() + layout.master_count}};
}

/// The weight tells repeats apart. Those that it does not are interchangeable.
Keys edge_keys(const Graph& graph) {
  const StoredEdges& stored = graph.layout().shard.stored();
  const std::size_t words = stored.traits.keep_repeats && stored.traits.weighted ? 4 : 2;
  Keys keys = {words, Array<Index>(words * graph.layout().shard.edge_count())};
  for_each_edge(graph, [&](const LocalEdge& edge) {
    Index* key = &keys.all[words * edge.number];
    key[0] = edge.source.index();
    key[1] = edge.target.index();
    if (words > 2) std::memcpy(key + 2, &stored.weights[edge.number], sizeof(double));
  });
  return keys;
}

void append(Bytes& bytes, std::span<const std::byte> more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

std::byte* element_of(const Field& field, std::size_t row) {
  return static_cast<std::byte*>(field.data) + (row * field.width);
}

void write_cells(Fields fields, std::size_t row, Bytes& bytes) {
  for (const Field& field : fields) {
    if (field.width > 0) {
      append(bytes, {element_of(field, row), field.width});
    } else {
      append(bytes, to_bytes(field.pack(field.data, row)));  // with its size before it
    }
  }
}

std::span<const std::byte> next_cell(const Field& field, Reader& reader) {
  const std::size_t size = field.width > 0 ? field.width : reader.read<std::uint64_t>();
  return {reader.take(size), size};
}

void read_cells(Fields fields, std::size_t row, Reader& reader) {
  for (const Field& field : fields) {
    const std::span<const std::byte> cell = next_cell(field, reader);
    if (field.width > 0) {
      std::ranges::copy(cell, element_of(field, row));
    } else {
      field.unpack(field.data, row, Reader(cell));
    }
  }
}

Table save_table(const Keys& keys, Fields fields) {
  Table table = {keys.order(), std::vector<Bytes>(slice_count(keys.count(), rows_per_chunk))};
  std::size_t width = keys.width();
  for (const Field& field : fields) width += field.width;
  parallel_slices(keys.count(), rows_per_chunk, [&](std::size_t begin, std::size_t end) {
    Bytes chunk;
    chunk.reserve((end - begin) * width);
    for (std::size_t row = begin; row < end; ++row) {
      append(chunk, keys.of(row));
      write_cells(fields, row, chunk);
    }
    table.chunks[begin / rows_per_chunk] = std::move(chunk);
  });
  return table;
}

void restore_in_place(const Keys& keys, Fields fields, const Table& table) {
  parallel_slices(keys.count(), rows_per_chunk, [&](std::size_t begin, std::size_t end) {
    Reader reader(table.chunks.at(begin / rows_per_chunk));
    for (std::size_t row = begin; row < end; ++row) {
      reader.take(keys.width());
      read_cells(fields, row, reader);
    }
  });
}

/// Moves saved rows to another cut. A row and the request for it meet at the worker that its key
/// hashes to, so no worker handles more than its share.
class Redistribution {
 public:
  Redistribution(Cluster& cluster, const Keys& keys, Fields fields)
      : cluster_(cluster), keys_(keys), fields_(fields) {}

  void restore(std::vector<Table> tables) const {
    const std::vector<Bytes> answers = all_to_all(cluster_, answer(spread(std::move(tables))));
    std::vector<Reader> readers(answers.begin(), answers.end());
    for (std::size_t row = 0; row < keys_.count(); ++row) {
      read_cells(fields_, row, readers[home_of(keys_.of(row))]);
    }
  }

 private:
  struct Row {
    Key key;
    std::span<const std::byte> cells;
  };

  Key key_at(const std::byte* bytes) const {
    Key key{};
    std::memcpy(key.data(), bytes, keys_.width());
    return key;
  }

  std::size_t home_of(std::span<const std::byte> row) const {
    const Key key = key_at(row.data());
    return mix(std::uint64_t{key[0]} << 32 | key[1]) % cluster_.size();
  }

  /// Calls `visit` with the bytes of each row.
  void for_each_row(const Bytes& rows, const auto& visit) const {
    for (Reader reader(rows); !reader.empty();) {
      const std::byte* first = reader.take(keys_.width());
      for (const Field& field : fields_) next_cell(field, reader);
      visit(std::span(first, reader.take(0)));
    }
  }

  std::vector<Bytes> spread(std::vector<Table> tables) const {
    std::vector<Bytes> parcels(cluster_.size());
    for (Table& table : tables) {
      for (Bytes& chunk : table.chunks) {
        for_each_row(std::exchange(chunk, {}),
                     [&](std::span<const std::byte> row) { append(parcels[home_of(row)], row); });
      }
    }
    return all_to_all(cluster_, std::move(parcels));
  }

  std::vector<Bytes> answer(const std::vector<Bytes>& parcels) const {
    std::vector<Row> rows;
    for (const Bytes& parcel : parcels) {
      for_each_row(parcel, [&](std::span<const std::byte> row) {
        rows.push_back({key_at(row.data()), row.subspan(keys_.width())});
      });
    }
    std::ranges::sort(rows, {}, &Row::key);
    std::vector<Index> repeats_given(rows.size());

    std::vector<Bytes> requests(cluster_.size());
    for (std::size_t row = 0; row < keys_.count(); ++row) {
      append(requests[home_of(keys_.of(row))], keys_.of(row));
    }
    std::vector<Bytes> answers;
    for (const Bytes& request : all_to_all(cluster_, std::move(requests))) {
      Bytes& cells = answers.emplace_back();
      for (Reader reader(request); !reader.empty();) {
        const Key key = key_at(reader.take(keys_.width()));
        std::size_t found = std::ranges::lower_bound(rows, key, {}, &Row::key) - rows.begin();
        if (found < rows.size()) found += repeats_given[found]++;
        if (found >= rows.size() || rows[found].key != key) {
          throw std::runtime_error("the checkpoint lacks a vertex or an edge of the graph");
        }
        append(cells, rows[found].cells);
      }
    }
    return answers;
  }

  Cluster& cluster_;
  const Keys& keys_;
  Fields fields_;
};

void restore_table(Cluster& cluster, const Keys& keys, Fields fields, std::vector<Part>& parts,
                   Table Part::* which) {
  std::vector<Table> tables;
  tables.reserve(parts.size());
  for (Part& part : parts) tables.push_back(std::move(part.*which));
  const bool has_own = tables.size() == 1 && tables[0].order == keys.order();
  if (all_reduce(cluster, has_own ? 0 : 1) == 0) return restore_in_place(keys, fields, tables[0]);
  Redistribution(cluster, keys, fields).restore(std::move(tables));
}

std::vector<Field> whole_shared_fields(const SavedState& state) {
  std::vector<Field> fields = state.shared;
  std::erase_if(fields, [](const Field& field) { return field.width == in_shards; });
  return fields;
}

}  // namespace

Part save_rows(const Graph& graph, const SavedState& state) {
  Part part;
  if (!state.vertices.empty()) part.vertices = save_table(vertex_keys(graph), state.vertices);
  if (!state.edges.empty()) part.edges = save_table(edge_keys(graph), state.edges);
  return part;
}

void restore_rows(const Graph& graph, const SavedState& state, std::vector<Part> parts) {
  if (!state.vertices.empty()) {
    restore_table(graph.cluster(), vertex_keys(graph), state.vertices, parts, &Part::vertices);
  }
  if (!state.edges.empty()) {
    restore_table(graph.cluster(), edge_keys(graph), state.edges, parts, &Part::edges);
  }
}

std::vector<Bytes> save_shards(const SavedState& state) {
  std::vector<Bytes> shards;
  for (const Field& field : state.shared) {
    if (field.width == in_shards) shards.push_back(field.pack(field.data, 0));
  }
  return shards;
}

void restore_shards(const SavedState& state, std::span<Part> parts) {
  std::size_t number = 0;
  for (const Field& field : state.shared) {
    if (field.width != in_shards) continue;
    Writer shards;
    shards(std::uint64_t{parts.size()});
    for (Part& part : parts) shards(std::exchange(part.shards.at(number), {}));
    field.unpack(field.data, 0, Reader(shards.take()));
    ++number;
  }
}

Bytes save_shared(const SavedState& state) {
  Bytes row;
  write_cells(whole_shared_fields(state), 0, row);
  return row;
}

void restore_shared(const SavedState& state, const Bytes& row) {
  Reader reader(row);
  read_cells(whole_shared_fields(state), 0, reader);
}

}  // namespace gasket::detail
