#pragma once

#include <gasket/partition/placement.hpp>

namespace gasket {

/// How often each part occurs.
inline std::vector<std::uint64_t> count_by_part(std::span<const Rank> parts, int part_count) {
  // Parts come in runs, so one count for each would wait for itself.
  constexpr std::size_t copies = 8;
  std::vector<Index> counts(copies * part_count);
  for (std::size_t i = 0; i < parts.size(); ++i) ++counts[(parts[i] * copies) + (i % copies)];
  std::vector<std::uint64_t> sums(part_count);
  for (std::size_t i = 0; i < counts.size(); ++i) sums[i / copies] += counts[i];
  return sums;
}

}  // namespace gasket
