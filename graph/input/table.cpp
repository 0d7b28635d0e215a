#include <gasket/graph/input/table.hpp>

#include <gasket/graph/rows.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace gasket::input {
namespace {

constexpr std::size_t sample_rows = 400;
constexpr std::size_t separator_sample_rows = 60;
constexpr std::size_t most_titles = 12;

/// Those that a name is least likely to hold come first.
constexpr std::array separators = {Separator::tab,   Separator::semicolon, Separator::bar,
                                   Separator::comma, Separator::blanks,    Separator::colons};

using Rows = std::vector<SampleRow>;

/// Where the table starts: after Excel's `sep=;`, if that is there.
std::size_t first_line(InputFile& file) {
  const std::string_view line = file.line(0).value_or("");
  return line.starts_with("sep=") && line.size() == 5 ? 1 : 0;
}

Names names_in(std::string_view line, Separator separator) {
  FieldSplitter splitter(separator);
  const Fields fields = filled(splitter.try_split(line));
  return {fields.begin(), fields.end()};
}

Rows sample(InputFile& file, Separator separator, std::size_t count) {
  Rows rows;
  FieldSplitter splitter(separator);
  for (std::size_t i = first_line(file); rows.size() < count; ++i) {
    const auto line = rows.empty() ? file.line(i) : file.sample_line(i);
    if (!line) break;
    if (is_remark(*line)) continue;
    const Fields fields = splitter.try_split(*line);
    if (fields.empty()) {
      rows.push_back({i, {std::string(*line)}});  // a bad quote, which the body reports
    } else if (const Fields used = filled(fields); !used.empty()) {
      rows.push_back({i, {used.begin(), used.end()}});
    }
  }
  return rows;
}

struct Width {
  std::size_t fields = 0;
  std::size_t rows = 0;
};

/// The most frequent number of fields, among those of at least `least`.
Width usual_width(const Rows& rows, std::size_t least = 1) {
  std::map<std::size_t, std::size_t> counts;
  Width usual;
  for (const SampleRow& row : rows) {
    if (row.fields.size() < least) continue;
    const std::size_t count = ++counts[row.fields.size()];
    if (count >= usual.rows) usual = {row.fields.size(), count};
  }
  return usual;
}

bool starts_with_numbers(const SampleRow& row) {
  return row.fields.size() >= 2 && parse_real(row.fields[0]) && parse_real(row.fields[1]);
}

/// Whether the rows above `rows[header]` can be left out without losing data.
bool only_titles_above(const Rows& rows, std::size_t header) {
  const auto body = std::span(rows).subspan(header + 1);
  return std::none_of(rows.data(), rows.data() + header, [&](const SampleRow& row) {
    return starts_with_numbers(row) || (row.fields.size() > 1 && occurs_again(row, body));
  });
}

std::optional<std::size_t> find_usual_header(const Rows& rows, const TableRules& rules) {
  for (std::size_t i = 0; i < std::min(rows.size(), most_titles); ++i) {
    const bool may_be_header = i == 0 || rows[i].fields.size() > 1;
    if (may_be_header && rules.is_usual_header(rows[i].fields) && only_titles_above(rows, i)) {
      return i;
    }
  }
  return std::nullopt;
}

/// pandas heads its row numbers with nothing and, by default, its columns with 0, 1 and so on.
bool is_numbered_header(const Names& fields) {
  for (std::size_t i = 1; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i - 1)) return false;
  }
  return fields.size() > 2 && fields[0].empty();
}

std::optional<std::size_t> find_text_above_numbers(const Rows& rows, Separator separator) {
  if (!rows.empty() && is_numbered_header(rows[0].fields)) return 0;
  for (std::size_t i = 0; i + 1 < std::min(rows.size(), most_titles); ++i) {
    const Names& fields = rows[i].fields;
    const auto below = std::span(rows).subspan(i + 1);
    const std::size_t width = below[0].fields.size();
    if (fields.size() != width) continue;
    bool text_above = false;
    bool number = false;
    for (std::size_t column = 0; column < width && !number; ++column) {
      number = parse_weight(fields[column], separator).has_value();
      text_above = text_above || (!number && holds_numbers(below.first(1), column, separator) &&
                                  holds_numbers(below, column, separator));
    }
    if (text_above && !number && !occurs_again(rows[i], below) && only_titles_above(rows, i)) {
      return i;
    }
  }
  return std::nullopt;
}

/// How well `separator` explains the head: first the kind of evidence, then the rows that give it.
std::pair<int, std::size_t> score(InputFile& file, Separator separator, const TableRules& rules) {
  Rows rows = sample(file, separator, separator_sample_rows);
  // What NetworkX's braces hold says nothing about the separator outside them.
  std::erase_if(rows, [](const SampleRow& row) {
    return row.fields.size() > 1 && row.fields[0].find(" {'") != std::string::npos;
  });
  const Width width = usual_width(rows, 2);
  if (width.rows == 0) {
    // One column, perhaps with a separator after each field.
    FieldSplitter splitter(separator);
    const auto is_split = [&](const SampleRow& row) {
      return splitter.try_split(*file.line(row.line)).size() > 1;
    };
    return {0, std::ranges::all_of(rows, is_split) ? rows.size() : 0};
  }
  // Spaces and `::` are often inside names.
  const bool weak = separator == Separator::blanks || separator == Separator::colons;
  const auto numeric = static_cast<std::size_t>(std::ranges::count_if(rows, starts_with_numbers));
  if (2 * numeric > rows.size()) return {5, numeric};
  if (const auto header = find_usual_header(rows, rules)) {
    if (rows[*header].fields.size() == width.fields) return {weak ? 2 : 4, width.rows};
  }
  const auto split = static_cast<std::size_t>(
      std::ranges::count_if(rows, [](const SampleRow& row) { return row.fields.size() > 1; }));
  if (2 * split < rows.size()) return {0, separator == Separator::blanks ? 1 : 0};
  return {weak ? 1 : 3, width.rows};
}

Separator sniff_separator(InputFile& file, const TableRules& rules) {
  Separator best = rules.split_at_spaces ? Separator::blanks : Separator::none;
  std::pair<int, std::size_t> best_score;
  for (const Separator separator : separators) {
    if (separator == Separator::blanks && !rules.split_at_spaces) continue;
    if (const auto found = score(file, separator, rules); found > best_score) {
      best = separator;
      best_score = found;
    }
  }
  return best;
}

/// Drops the rows that start with a comment mark, unless they look like the others.
void drop_comments(InputFile& file, Rows& rows, Separator separator) {
  const auto marked = [&](const SampleRow& row) { return has_comment_mark(*file.line(row.line)); };
  if (std::ranges::none_of(rows, marked)) return;
  Rows unmarked = rows;
  std::erase_if(unmarked, marked);
  const bool numbers = holds_numbers(unmarked, 0, separator);
  const std::size_t width = usual_width(unmarked.empty() ? rows : unmarked).fields;
  std::erase_if(rows, [&](const SampleRow& row) {
    return marked(row) && (numbers || row.fields.size() != width);
  });
}

/// The column names in a comment just above the body, as in `# source target weight`.
Names commented_header(InputFile& file, const Table& table, const TableRules& rules) {
  if (table.body_line == 0 || table.rows.empty()) return {};
  std::string_view line = *file.line(table.body_line - 1);
  line.remove_prefix(std::min(line.size(), line.find_first_not_of("#% \t")));
  for (const Separator separator : {table.separator, Separator::blanks, Separator::comma}) {
    Names names = names_in(line, separator);
    if (names.size() == table.rows[0].fields.size() && rules.is_usual_header(names)) return names;
  }
  return {};
}

/// R's write.table numbers its rows, and has no name for that column.
bool has_unheaded_row_numbers(const Table& table) {
  std::size_t number = 0;
  return table.separator != Separator::comma && !table.rows.empty() &&
         std::ranges::all_of(table.rows, [&](const SampleRow& row) {
           return row.fields.size() == table.header.size() + 1 &&
                  row.fields[0] == std::to_string(++number);
         });
}

}  // namespace

std::size_t Table::width() const {
  return header.empty() ? usual_width(rows).fields : header.size();
}

bool occurs_again(const SampleRow& row, std::span<const SampleRow> others) {
  const auto ids = [](const SampleRow& of) {
    return std::span(of.fields).first(std::min<std::size_t>(2, of.fields.size()));
  };
  return std::ranges::any_of(others, [&](const SampleRow& other) {
    return other.fields != row.fields && std::ranges::any_of(ids(row), [&](const std::string& id) {
             return !id.empty() && std::ranges::count(ids(other), id) > 0;
           });
  });
}

bool holds_numbers(std::span<const SampleRow> rows, std::size_t column, Separator separator) {
  const auto numbers = std::ranges::count_if(rows, [&](const SampleRow& row) {
    return column < row.fields.size() && parse_weight(row.fields[column], separator);
  });
  return 2 * static_cast<std::size_t>(numbers) > rows.size();
}

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain,
                [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c > 0; });
  return plain;
}

Table sniff_table(InputFile& file, const TableRules& rules) {
  Table table;
  table.separator = sniff_separator(file, rules);
  Rows& rows = table.rows = sample(file, table.separator, sample_rows);
  drop_comments(file, rows, table.separator);
  table.body_line = rows.empty() ? first_line(file) : rows[0].line;
  if (rows.empty() || rules.header == false) return table;

  auto header = find_usual_header(rows, rules);
  if (!header) header = find_text_above_numbers(rows, table.separator);
  if (!header) table.header = commented_header(file, table, rules);
  if (!header && table.header.empty() && rules.header) header = 0;
  if (!header) return table;

  table.header = rows[*header].fields;
  table.titles = *header;
  table.body_line = rows[*header].line + 1;
  std::erase_if(rows, [&](const SampleRow& row) {
    return row.line < table.body_line || row.fields == table.header;
  });
  if (has_unheaded_row_numbers(table)) table.header.insert(table.header.begin(), "");
  return table;
}

RowSplitter::RowSplitter(const Table& table)
    : splitter_(table.separator),
      header_(table.header),
      width_(usual_width(table.rows).fields),
      starts_with_number_(holds_numbers(table.rows, 0, table.separator)) {}

Fields RowSplitter::split(std::string_view line) {
  if (has_comment_mark(line) && (starts_with_number_ || is_remark(line) ||
                                 filled(splitter_.try_split(line)).size() != width_)) {
    return {};
  }
  const Fields fields = splitter_.split(line);
  const Fields used = filled(fields);
  return used.empty() || std::ranges::equal(used, header_) ? Fields() : fields;
}

}  // namespace gasket::input
