#pragma once

#include <gasket/graph/input/table.hpp>

#include <optional>

// What the columns of a table mean, by their names.

namespace gasket::input {

struct EdgeColumns {
  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  bool bipartite = false;  ///< they are users and items
};

/// Whether `names` has a source and a target that no row of data is likely to spell.
bool names_edge_columns(const Names& names);

/// The column of a side table that holds the ids, if its header says.
std::optional<std::size_t> id_column(const Names& header);

/// Whether `names` is the likely header of a side table.
bool has_id_column(const Names& names);

/// The columns that a header stands for. Throws InputError, which lists them, if that is not clear.
EdgeColumns columns_of(const Names& header);

/// The columns that the user chose, by name or from 1. Throws InputError.
EdgeColumns chosen_columns(const Names& chosen, const Names& header, std::size_t width);

std::optional<std::size_t> find_column(const Names& header, std::string_view plain);

}  // namespace gasket::input
