#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

// A folder of files that belong together, and so are replaced together.

namespace gasket::factorisation {

/// Throws InputError unless `replace_folder` could write there and lose nothing: the folder is
/// missing or empty, or it passes `is_model` and has no file other than `names`.
void check_replaceable(const std::string& path, std::span<const std::string> names,
                       const std::function<bool(const std::filesystem::path&)>& is_model);

/// Calls `fill` on an empty folder, which then takes the place of `path` in one step. A symbolic
/// link is followed, and an older folder passes on its permissions.
void replace_folder(const std::string& path,
                    const std::function<void(const std::filesystem::path&)>& fill);

}  // namespace gasket::factorisation
