#pragma once

#include <gasket/engine/checkpoint/state.hpp>

#include <cstddef>
#include <limits>

namespace gasket::detail {

/// As the width of a field in `SavedState::shared`: the value is one for the whole job, but each
/// worker holds and saves only a shard of it. `pack` gives this worker's shard, and `unpack` gets a
/// vector of some of the saved ones. Both are collective.
inline constexpr std::size_t in_shards = std::numeric_limits<std::size_t>::max();

}  // namespace gasket::detail
