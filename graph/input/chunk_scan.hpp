#pragma once

#include <gasket/graph/input/input_file.hpp>

#include <functional>
#include <memory>
#include <span>

// Shares out the bodies of files among workers and threads, whatever their lines hold.

namespace gasket::input {

enum class Body : std::uint8_t {
  empty,
  lines,
  numbered_lines,  ///< a line's meaning depends on its place
  whole,           ///< not read line by line
};

struct ScannedFile {
  InputFile* file;
  Body body;
};

/// Lines that follow each other in a file.
struct Run {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;            ///< roughly
  std::uint64_t numbered_before = 0;  ///< with Body::numbered_lines
};

/// What one thread does with its parts of one file.
class ChunkParser {
 public:
  virtual ~ChunkParser() = default;

  /// The chunks until the next call make up `run`.
  virtual void start(const Run& run) = 0;
  /// Keeps `line` at the start of the line in hand, so that what it throws gets a place.
  virtual void parse(std::string_view chunk, const char*& line) = 0;
  /// Instead of those two, for Body::whole.
  virtual void read_whole(Share /*share*/) {}
  virtual void finish() = 0;
};

using MakeChunkParser = std::function<std::unique_ptr<ChunkParser>(std::size_t file)>;

/// Parses one share of the files' bodies on all threads. Of several errors, throws the earliest.
void scan_chunks(std::span<const ScannedFile> files, Share share, const Progress& progress,
                 const MakeChunkParser& make_parser);

}  // namespace gasket::input
