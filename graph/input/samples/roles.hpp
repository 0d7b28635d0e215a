#pragma once

#include <gasket/graph/input/table.hpp>
#include <gasket/graph/sample_columns.hpp>

#include <cstdint>
#include <vector>

// Which columns of a table are features, which is the label, and which are neither.

namespace gasket::input::samples {

/// For each column, the number of its feature or one of the two below.
using Roles = std::vector<std::int32_t>;
inline constexpr std::int32_t label_role = -1;
inline constexpr std::int32_t no_role = -2;

/// Whether `names` has a column that the options or `like` speak of.
bool names_known_column(const Names& names, const SampleOptions& options,
                        const SampleColumns* like);

/// As the options say. Throws InputError.
Roles chosen_roles(const Table& table, const SampleOptions& options);

/// With the features of `like`. Throws InputError.
Roles matched_roles(const Table& table, const SampleOptions& options, const SampleColumns& like);

SampleColumns columns_with(const Roles& roles, const Names& header);

}  // namespace gasket::input::samples
