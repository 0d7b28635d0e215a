#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace gasket {

/// What makes a job this job and no other, such as its options and its input: values by name.
using Terms = std::map<std::string, std::string>;

/// The first term that differs, as "NAME is X `first_place`, but Y `second_place`".
std::optional<std::string> difference(const Terms& first, std::string_view first_place,
                                      const Terms& second, std::string_view second_place);

}  // namespace gasket
