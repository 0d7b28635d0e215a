#pragma once

#include <gasket/graph/input/fields.hpp>
#include <gasket/graph/input/input_file.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gasket::input {

using Names = std::vector<std::string>;

struct SampleRow {
  std::size_t line;
  Names fields;  ///< without the empty ones at the end
};

/// What the head of a delimited file shows.
struct Table {
  Separator separator = Separator::blanks;
  Names header;                 ///< empty if there is none
  std::size_t body_line = 0;    ///< the first after titles, comments and the header
  std::size_t titles = 0;       ///< rows above the header that are not comments
  std::vector<SampleRow> rows;  ///< the first of the body

  /// The header's number of fields, or else the most frequent.
  std::size_t width() const;
};

struct TableRules {
  std::optional<bool> header;
  bool split_at_spaces = true;
  /// Whether a row holds column names that the caller knows.
  std::function<bool(const Names&)> is_usual_header = [](const Names&) { return false; };
};

Table sniff_table(InputFile& file, const TableRules& rules);

/// Whether one of the first two fields of `row` is in other rows as well, as a vertex would be.
bool occurs_again(const SampleRow& row, std::span<const SampleRow> others);

/// Whether most of `rows` have a number in that column.
bool holds_numbers(std::span<const SampleRow> rows, std::size_t column, Separator separator);

/// A column's name in lower case, with only its letters and digits.
std::string plain_name(std::string_view name);

/// Splits the lines of a table's body, and tells rows from all that is not data.
class RowSplitter {
 public:
  explicit RowSplitter(const Table& table);

  /// Gives no fields for a comment, an empty row or a repeat of the header.
  Fields split(std::string_view line);

 private:
  FieldSplitter splitter_;
  Names header_;
  std::size_t width_;
  bool starts_with_number_;
};

}  // namespace gasket::input
