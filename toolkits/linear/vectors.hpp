#pragma once

#include <gasket/base/array.hpp>
#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gasket::linear_models {

/// For each feature and then for the intercept, a number for each output.
using Vector = Array<double>;

/// The sum of `term(i)`, with the same bits on any number of threads.
template <class Term>
double sum_of(std::size_t count, const Term& term) {
  std::vector<double> sums(slice_count(count, light_grain));
  parallel_slices(count, light_grain, [&](std::size_t begin, std::size_t end) {
    double sum = 0;
    for (std::size_t i = begin; i < end; ++i) sum += term(i);
    sums[begin / light_grain] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

inline double dot(const Vector& a, const Vector& b) {
  return sum_of(a.size(), [&](std::size_t i) { return a[i] * b[i]; });
}

inline void add_scaled(Vector& total, double factor, const Vector& term) {
  parallel_each(total.size(), [&](std::size_t i) { total[i] += factor * term[i]; });
}

inline Vector difference(const Vector& a, const Vector& b) {
  Vector result(a.size());
  parallel_each(a.size(), [&](std::size_t i) { result[i] = a[i] - b[i]; });
  return result;
}

/// Moves `value` towards 0 by `amount`, and no further.
template <class Real>
Real shrink(Real value, Real amount) {
  return value - std::clamp(value, -amount, amount);
}

}  // namespace gasket::linear_models
