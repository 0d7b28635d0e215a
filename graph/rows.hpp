#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Side tables, such as titles or lists of vertices, read by the same rules as edges.

namespace gasket {

/// The finite number that all of `text` spells, such as `3`, `+.5` or `1e-3`.
std::optional<double> parse_real(std::string_view text);

/// Takes the fields of a row, which are valid during the call.
using RowVisitor = std::function<void(std::span<const std::string_view> fields)>;

struct RowOptions {
  /// If unset, the first row is a header when it has a name for ids (`id`, `movieId`,
  /// `node`, `source`...) or is text above numbers.
  std::optional<bool> header;
  std::size_t least_fields = 1;  ///< a row with fewer is an error
  /// Whether spaces may separate fields. Turn it off where a row may be one name with spaces.
  bool split_at_spaces = true;
  RowVisitor on_header;  ///< called with the column names of each file that has them
};

/// Visits, in order and on the calling thread, each row of a file, a folder of part files or "-",
/// apart from titles, comments, the header and empty rows. The column that the header names
/// for ids is moved to the front. What `visit` throws becomes an
/// InputError with the file and the line.
void read_rows(const std::string& path, const RowVisitor& visit, const RowOptions& options = {});

}  // namespace gasket
