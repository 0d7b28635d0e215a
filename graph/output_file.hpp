#pragma once

#include <gasket/base/descriptor.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace gasket {

/// A name for a draft that no other has: `prefix` and a random number.
std::string unused_name(std::string_view prefix = ".gasket-");

/// A file that appears whole, on `commit`, or not at all. An older file stays untouched until then,
/// and passes on its permissions. A symbolic link is followed. A device or a pipe is written in
/// place, and so is standard output, which an empty path or "-" stands for.
///
/// A path that ends in .gz or .zst is compressed by `encode`, so all text goes through that:
///
///   file.write(file.encode(text));
class OutputFile {
 public:
  enum class Folder : bool { must_exist, made_on_commit };

  /// Throws InputError if the file cannot be written.
  explicit OutputFile(std::string path, Folder folder = Folder::must_exist);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Compresses a piece of text on its own, if the path asks for it. Any threads may call this at
  /// once, also while one writes.
  std::string encode(std::string piece) const;

  /// Appends an encoded piece. There is no buffer, so pieces should be large.
  void write(std::string_view encoded);

  void commit();

  /// The first 16 KiB that were written, for a preview.
  std::string_view head() const { return head_; }

 private:
  void open(Folder folder);
  void open_draft();
  void open_named_draft();
  void publish();

  std::string path_;
  std::filesystem::path destination_;  // where links lead; empty when writing in place
  std::filesystem::path draft_folder_;
  std::filesystem::path draft_name_;  // empty unless the draft has a name at the moment
  Descriptor file_;
  bool is_empty_ = true;
  std::string head_;
};

}  // namespace gasket
