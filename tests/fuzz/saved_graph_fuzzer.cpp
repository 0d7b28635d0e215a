// Feeds the loader of .gsk files. The input is a file without its magic and version, and gets the
// checksum that fits it, so that it reaches the checks of its structure. It must either be refused
// with an InputError or be safe to use. Start from small files of `gasket convert`, less their
// first 12 bytes.

#include <gasket/base/error.hpp>

#include <cstddef>

#include "graph/saved_graph_support.hpp"
#include "support/files.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gasket::test;
  static const TempFolder folder;
  const SavedHeader header;
  std::string file(reinterpret_cast<const char*>(&header), offsetof(SavedHeader, flags));
  file.append(data, data + size);
  try {
    open_and_use(folder.write("g.gsk", with_right_checksum(file)));
  } catch (const gasket::InputError&) {
    return 0;
  }
  return 0;
}
