#pragma once

#include <gasket/toolkits/recommend/factor_table.hpp>
#include <gasket/toolkits/recommend/queries.hpp>

#include <functional>
#include <span>

namespace gasket::factorisation {

inline constexpr auto better = [](const ScoredItem& a, const ScoredItem& b) {
  return a.score == b.score ? a.item < b.item : a.score > b.score;
};

/// Whether an item is barred from an owner's list. Called from many threads, and only for an item
/// that would otherwise get in.
using Barred = std::function<bool(std::size_t owner, Index item)>;

/// For each row of `owners`, the `top` of `candidates` with the highest `pair_sum`. A tie goes to
/// the lower item. The lists' `owners` are left to the caller.
TopLists top_items(const FactorTable& owners, const FactorTable& items,
                   std::span<const Index> candidates, std::size_t top, const Barred& barred);

}  // namespace gasket::factorisation
