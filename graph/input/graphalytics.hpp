#pragma once

#include <gasket/graph/read.hpp>

#include <optional>
#include <string>
#include <vector>

namespace gasket::input {

/// The files of an input by their roles, and what a Graphalytics `.properties` file says of them.
struct InputSet {
  std::vector<std::string> edge_files;
  std::vector<std::string> vertex_files;

  std::string properties;  ///< the path of that file, if there is one
  std::optional<bool> directed;
  std::optional<std::uint64_t> vertices;
  std::optional<std::uint64_t> edges;
  std::optional<std::vector<std::string>> columns;  ///< as for --columns
};

/// Any of a graph's `.e`, `.v` and `.properties` files brings in the others that lie beside it.
InputSet gather_files(const InputOptions& options);

}  // namespace gasket::input
