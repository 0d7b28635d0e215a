#pragma once

#include <gasket/graph/input/chunk_scan.hpp>

#include <mutex>
#include <optional>
#include <string_view>

namespace gasket::input {

/// The chunks of a stream that fall to one share, for any number of threads. With a courier, share
/// 0 alone reads the stream, and sends each other share a chunk when that asks for one.
class SharedChunks {
 public:
  struct Chunk {
    std::uint64_t offset = 0;
    std::uint64_t lines_before = 0;
    std::uint64_t numbered_before = 0;
    std::string_view text;
  };

  SharedChunks(ScannedFile source, Share share, const Progress& progress);

  /// Sets `chunk`, whose text is empty at the end, or at least its offset if reading fails.
  void draw(Array<char>& buffer, Chunk& chunk);

 private:
  void read_own(Array<char>& buffer, Chunk& chunk);
  void read_next(Array<char>& buffer, Chunk& chunk);
  void send(int share, const Chunk& chunk) const;
  void receive(Array<char>& buffer, Chunk& chunk) const;

  ScannedFile source_;
  Share share_;
  const Progress& progress_;
  std::mutex turn_;
  std::optional<ChunkReader> reader_;
  bool ended_ = false;
  std::size_t drawn_ = 0;
  Chunk next_;
};

}  // namespace gasket::input
