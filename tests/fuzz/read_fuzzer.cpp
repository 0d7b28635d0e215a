// Feeds every parser. The first byte chooses the parser and the second the options; the rest is
// the file. Any input must either be refused with an InputError or be read, and three shares must
// agree with one.

#include <gasket/graph/rows.hpp>

#include <array>
#include <cstdlib>
#include <utility>

#include "graph/read_support.hpp"
#include "support/files.hpp"

namespace gasket::test {
namespace {

struct Parser {
  const char* file;
  const char* format;
  std::string_view start;  ///< what the fuzzer would take long to guess
  bool declares_vertices;
};

constexpr std::array parsers = {
    Parser{"g", "", "", true},
    Parser{"g", "edges", "", false},
    Parser{"g", "edges", "source,target,type,weight\n", false},
    Parser{"g", "edges", "1 2\n", false},
    Parser{"g", "", "%%MatrixMarket matrix coordinate ", true},
    Parser{"g", "", "%%MatrixMarket matrix coordinate real symmetric\n", true},
    Parser{"g", "", "% bip weighted\n", true},
    Parser{"g", "dimacs", "p ", true},
    Parser{"g.graph", "", "", true},
    Parser{"g", "", "*Vertices ", true},
    Parser{"g", "adjacency", "", false},
    Parser{"g", "adj", "", false},
    Parser{"g", "bintsv4", "", false},
    Parser{"p.properties", "", "graph.", false},
    Parser{"p.v", "", "", false},
};

/// A header may rightly declare a billion vertices, which would only exhaust the fuzzer's memory.
bool has_large_count(std::string_view text) {
  std::size_t digits = 0;
  for (const char c : text) {
    if (c >= '0' && c <= '9') {
      ++digits;
    } else if (c != '\0' && std::exchange(digits, 0) - 4 <= 6) {
      return true;
    }
  }
  return digits - 4 <= 6;
}

InputOptions options_from(std::uint8_t bits) {
  InputOptions options{.reverse = (bits & 1) != 0, .bipartite = (bits & 2) != 0};
  options.weights = std::array{WeightUse::any, WeightUse::none, WeightUse::non_negative,
                               WeightUse::any}[bits >> 2 & 3];
  if (bits >> 4 == 1) options.header = true;
  if (bits >> 4 == 2) options.header = false;
  if (bits >> 4 == 3) options.ids = IdKind::names;
  if (bits >> 4 == 4) options.ids = IdKind::numbers;
  if (bits >> 4 == 5) options.directed = true;
  if (bits >> 4 == 6) options.columns = {"3", "1", "weight"};
  return options;
}

std::optional<WholeInput> try_read(const InputOptions& options, int shares) {
  try {
    return read_whole(options, shares);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void fuzz(const Parser& parser, InputOptions options, const std::string& text) {
  const TempFolder folder;
  folder.write("p.e", "1 2 3\n");
  options.paths = {folder.write(parser.file, text)};
  options.format = parser.format;
  const auto one = try_read(options, 1);
  const auto three = try_read(options, 3);
  if (one.has_value() != three.has_value()) std::abort();
  if (one && (one->edges != three->edges || one->vertices != three->vertices)) std::abort();
  try {
    read_rows(options.paths[0], [](auto fields) { parse_real(fields.back()); });
  } catch (const InputError&) {
    return;
  }
}

}  // namespace
}  // namespace gasket::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gasket::test;
  if (size < 2) return -1;
  const Parser& parser = parsers[data[0] % parsers.size()];
  const std::string text = std::string(parser.start).append(data + 2, data + size);
  if (parser.declares_vertices && has_large_count(text)) return -1;
  fuzz(parser, options_from(data[1]), text);
  return 0;
}
