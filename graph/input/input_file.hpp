#pragma once

#include <gasket/graph/input/lines.hpp>
#include <gasket/graph/input/shared_pipe.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gasket::input {

/// The files that `paths` name, with each folder replaced by its data files in name order.
std::vector<std::string> list_files(const std::vector<std::string>& paths);

/// Whether only one reader can have the bytes of `path`, and only once.
bool is_pipe(const std::string& path);

/// `path` without `.gz` and the like.
std::string without_compression(const std::string& path);

/// In lower case, with its dot: `.e` for `graph.E.gz`.
std::string extension_of(const std::string& path);

/// A text file whose head can be looked at, as often as it takes, before its body is read once.
class InputFile {
 public:
  /// The readers of all shares must ask for the same lines of a pipe.
  explicit InputFile(std::string path, Share share = {});

  const std::string& path() const { return path_; }
  const std::string& name() const { return name_; }

  /// The line at `index`, from 0, or nothing past the end. Refuses files that are not text.
  std::optional<std::string_view> line(std::size_t index);

  /// Like line(), but also gives nothing once the head is as large as a sample needs to be.
  std::optional<std::string_view> sample_line(std::size_t index);

  /// Throws InputError if the head is that of XML, GML, JSON or the like.
  void refuse_foreign_text();

  [[noreturn]] void fail(std::size_t index, std::string_view cause) const {
    fail_at(name_, index + 1, cause);
  }

  /// Says where the body starts, and frees the head of a file that can be opened again.
  void start_body_at(std::size_t index);
  std::size_t body_line() const { return body_line_; }
  std::uint64_t body_offset() const { return body_offset_; }
  ChunkReader open_body();
  /// From here on, only share 0 reads a pipe.
  void stop_copying() { copies_->stop(); }
  bool is_pipe() const { return pipe_; }

  /// Calls `visit(line)` for each line of the body, and adds the place to what it throws.
  template <class Visit>
  void visit_body(const Visit& visit) {
    ChunkReader reader = open_body();
    Array<char> buffer;
    std::uint64_t number = body_line_;
    for (std::string_view chunk; !(chunk = reader.next(buffer, cached_chunk_size)).empty();) {
      try {
        while (!chunk.empty()) {
          ++number;
          visit(take_line(chunk));
        }
      } catch (...) {
        rethrow_at(name_, number);
      }
    }
  }

  /// Known once a line has been asked for.
  const std::string& encoding() const { return encoding_; }
  /// Whether any range of the text can be read by itself.
  bool seekable() const { return !pipe_ && encoding_.empty(); }
  /// On disk; 0 for a pipe.
  std::uint64_t size() const { return size_; }

 private:
  struct Line {
    std::string_view text;
    std::uint64_t offset;
  };

  bool extend_head();

  std::string path_;
  std::string name_;
  bool pipe_;
  std::shared_ptr<SharedPipe> copies_;
  std::uint64_t size_ = 0;
  std::string encoding_;

  std::optional<ChunkReader> reader_;
  std::vector<Array<char>> buffers_;
  std::vector<std::string_view> chunks_;
  std::string_view unsplit_;  // of the last chunk
  std::vector<Line> lines_;
  std::uint64_t split_bytes_ = 0;
  bool ended_ = false;

  std::size_t body_line_ = 0;
  std::uint64_t body_offset_ = 0;
};

}  // namespace gasket::input
