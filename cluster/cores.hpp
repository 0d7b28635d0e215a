#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace gasket {

/// The cores that this process may use, by its affinity and its control group's quota.
int usable_cores();

/// The same for all processes that run on the same cores of the same host.
std::uint64_t name_of_cores();

/// The least `cpu.max` from `root` down to `root / group`, in cores and rounded up, if any is set.
std::optional<int> core_quota(const std::filesystem::path& root,
                              const std::filesystem::path& group);

}  // namespace gasket
