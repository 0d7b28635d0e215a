#include <gasket/cluster/cores.hpp>

#include <sched.h>
#include <sys/utsname.h>
#include <tbb/info.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace gasket {

int usable_cores() {
  const int cores = tbb::info::default_concurrency();  // follows affinity, but not quotas
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    return std::min(cores, core_quota("/sys/fs/cgroup", line.substr(3)).value_or(cores));
  }
  return cores;
}

std::uint64_t name_of_cores() {
  utsname host{};
  cpu_set_t affinity{};
  uname(&host);
  sched_getaffinity(0, sizeof(affinity), &affinity);
  const std::string cores(reinterpret_cast<const char*>(&affinity), sizeof(affinity));
  return std::hash<std::string>()(host.nodename + cores);
}

std::optional<int> core_quota(const std::filesystem::path& root,
                              const std::filesystem::path& group) {
  std::optional<int> least;
  for (std::filesystem::path level = group.relative_path();; level = level.parent_path()) {
    double quota = 0;
    double period = 0;
    if (std::ifstream(root / level / "cpu.max") >> quota >> period) {  // "max" is no number
      const int cores = static_cast<int>(std::ceil(quota / period));
      least = std::min(cores, least.value_or(cores));
    }
    if (level.empty()) return least;
  }
}

}  // namespace gasket
