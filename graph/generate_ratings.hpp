#pragma once

#include <gasket/graph/generate.hpp>

// The part of `generate` that makes Shape::ratings.

namespace gasket {

/// The items that follow the 2^scale users.
Index generated_item_count(const GenerateOptions& options);

/// The ratings of the users from `first` to before `end`, with each item's key after all users'.
EdgeBlock generate_ratings(const GenerateOptions& options, Index first, Index end);

}  // namespace gasket
