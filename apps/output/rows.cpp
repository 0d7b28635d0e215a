#include <gasket/apps/output/rows.hpp>

#include <gasket/apps/console.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/graph/input/fields.hpp>

#include <algorithm>
#include <filesystem>
#include <limits>

namespace gasket {

bool is_formula(std::string_view text) {
  if (text.starts_with('=')) return true;
  return text.find_first_of("+-@") == 0 && text.find_first_of("(|!") != std::string_view::npos;
}

std::string extension_of(const std::string& path) {
  std::filesystem::path name = path;
  if (name.extension() == ".gz" || name.extension() == ".zst") name = name.stem();
  return input::lower_case(name.extension().native());
}

OutputFormat format_of(const OutputOptions& options) {
  return options.format.value_or(extension_of(options.path) == ".csv" ? OutputFormat::csv
                                                                      : OutputFormat::tsv);
}

std::string part_suffix(const OutputOptions& options) {
  std::string suffix = std::array{".tsv", ".csv", ".txt"}.at(static_cast<int>(format_of(options)));
  for (const char* compression : {".gz", ".zst"}) {
    if (options.path.ends_with(compression)) return suffix + compression;
  }
  return suffix;
}

void RowWriter::field(std::optional<Index> hops) {
  if (hops) return field(*hops);
  format_ == OutputFormat::graphalytics ? field(std::numeric_limits<std::int64_t>::max())
                                        : plain("Infinity");
}

void RowWriter::field(std::string_view text, bool always_quoted) {
  const bool csv = format_ == OutputFormat::csv;
  const bool guarded = csv && is_formula(text);
  const bool quoted =
      always_quoted || std::ranges::any_of(text, [&](char c) {
        // Letters and digits fail the first test.
        return c <= ',' && (c == separator_ || c == '\n' || c == '\r' || (csv && c == '"'));
      });
  if (!guarded && !quoted) return plain(text);
  plain(quoted ? "\"" : "");
  if (guarded) text_ += '\'';
  guarded_count_ += guarded ? 1 : 0;
  for (const char c : text) text_.append(c == '"' ? 2 : 1, c);
  if (quoted) text_ += '"';
}

std::string guarded_note(std::uint64_t count) {
  return "put an apostrophe before " + counted(count, "name", "names") +
         " that a spreadsheet would run";
}

void write_pieces(OutputFile& file, std::size_t count,
                  const std::function<std::string(std::size_t)>& make) {
  const std::size_t wave = std::size_t{8} * thread_count();
  std::vector<std::string> made;
  for (std::size_t first = 0; first < count || !made.empty(); first += wave) {
    std::vector<std::string> making(std::min(wave, count - std::min(first, count)));
    parallel_tasks(making.size() + 1, [&](std::size_t task) {
      if (task > 0) {
        making[task - 1] = file.encode(make(first + task - 1));
        return;
      }
      for (const std::string& piece : made) file.write(piece);
    });
    made = std::move(making);
  }
}

}  // namespace gasket
