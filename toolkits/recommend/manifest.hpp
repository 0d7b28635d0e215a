#pragma once

#include <gasket/toolkits/recommend/model.hpp>

#include <filesystem>
#include <string>

namespace gasket::factorisation {

/// What model.json says: the objective, and what to expect in the other files.
struct Manifest {
  static constexpr const char* file_name = "model.json";

  struct Side {
    Index size = 0;
    IdKind ids = IdKind::numbers;
  };

  FactorObjective objective;
  Side users;
  Side items;
};

std::string to_json(const Manifest& manifest);

/// Whether the folder has the manifest of a model of any version.
bool has_manifest(const std::filesystem::path& folder);

/// Throws InputError if it is missing, damaged, or of a later version.
Manifest read_manifest(const std::filesystem::path& folder);

}  // namespace gasket::factorisation
