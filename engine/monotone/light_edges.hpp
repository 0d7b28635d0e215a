#pragma once

#include <gasket/engine/monotone/program.hpp>
#include <gasket/graph/adjacency.hpp>

#include <algorithm>
#include <array>
#include <span>

// Where a heavier edge gives a worse term, a few light edges for each vertex bring most values to
// their end. A heavy edge can then matter only if its source is among the best or its target among
// the worst, so no other is read (after Chakaravarthy, Checconi, Petrini and Sabharwal, 2014).

namespace gasket::detail {

template <class P>
concept PrefersLightEdges = ReadsWeights<P> && requires { requires P::heavier_is_worse; };

/// Vertices that are better than `push_below` must push along all their edges, and those that are
/// worse than `pull_above` must pull along all theirs.
template <class P>
struct HeavyWork {
  ValueOf<P> push_below;
  ValueOf<P> pull_above;
};

/// The least such work, as far as a sample of the edges tells. No heavy edge is below `weight`.
template <class P>
HeavyWork<P> plan_heavy_work(const P& program, const VertexTable& table, const Adjacency& rows,
                             std::span<const ValueOf<P>> values, double weight) {
  using Value = ValueOf<P>;
  std::array<Value, 256> sample;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    sample[i] = values[rows.neighbours[mix(i) % rows.neighbours.size()]];
  }
  std::ranges::sort(sample, better<P>);
  constexpr Value worst = CombineOf<P>::identity();
  HeavyWork<P> plan = {worst, worst};
  auto least = std::ranges::lower_bound(sample, worst, better<P>) - sample.begin();
  for (std::ptrdiff_t pushing = 0; pushing < least; ++pushing) {
    const Value bound = term_of(program, sample[pushing], {{table, 0}, {table, 0}, weight});
    const auto pulling = sample.end() - std::ranges::upper_bound(sample, bound, better<P>);
    if (pushing + pulling >= least) continue;
    least = pushing + pulling;
    plan = {sample[pushing], bound};
  }
  return plan;
}

}  // namespace gasket::detail
