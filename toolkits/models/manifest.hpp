#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gasket::models {

/// A model's model.json: its kind, the version of its files, and its settings. A key such as
/// "users/count" names a member of an object. Values are bool, int, std::uint32_t, std::uint64_t,
/// double, std::string, or a std::vector of double or of std::string.
class Manifest {
 public:
  static constexpr const char* file_name = "model.json";

  Manifest(std::string_view kind, int version);

  /// Throws InputError if it is missing, damaged, or of another kind or version.
  static Manifest read(const std::filesystem::path& folder, std::string_view kind, int version);

  /// Bytes of text that are not UTF-8 are replaced, so names belong in a file of their own.
  template <class T>
  void set(const std::string& key, const T& value);

  /// Throws InputError unless the key holds a T.
  template <class T>
  T get(const std::string& key) const;

  void write(const std::filesystem::path& folder) const;

 private:
  struct Contents;
  std::shared_ptr<Contents> contents_;
};

/// "factor", "linear", "kmeans" or "lda", whatever the version. Empty if the folder is no model.
std::string kind_of(const std::filesystem::path& folder);

/// The same, but throws InputError if the folder is no model.
std::string required_kind_of(const std::filesystem::path& folder);

}  // namespace gasket::models
