#pragma once

#include <gasket/partition/homes.hpp>
#include <gasket/partition/placement.hpp>

#include <span>
#include <vector>

namespace gasket {

struct Role {
  Rank master;
  bool mirrored;
};

struct PartRoles {
  Array<Role> roles;      ///< of the vertices that have edges in the part
  Array<Index> isolated;  ///< vertices without any edge, whose masters are in the part
};

/// Gives each vertex a master in one of the parts that have its edges, as evenly as those allow.
/// `vertices` lists them for each part that this worker holds. Collective.
std::vector<PartRoles> choose_masters(const Homes& homes, int part_count,
                                      std::span<const Array<Index>> vertices);

/// Where the masters of `vertices` are, once each worker has `masters`. Collective.
Array<Role> find_masters(const Homes& homes, std::span<const Index> masters,
                         std::span<const Index> vertices);

}  // namespace gasket
