// An observation is a row [target, 1, factors...], and the sum of the rows' outer products holds
// the whole problem: the targets' squares, the right-hand side in column 0, and the matrix. With -1
// as the first entry of the solution, solution' * matrix * solution is the objective.
//
// Only the lower triangle is kept, in whole vectors, and it is factored from the last row up.

#include <gasket/toolkits/recommend/solvers.hpp>

#include <algorithm>
#include <cmath>

namespace gasket::factorisation {
namespace {

constexpr int bias_place = 1;
constexpr int first_factor = 2;
constexpr int block_height = 4;
constexpr std::size_t panel_rows = 96;  // which stay in the first cache at the usual ranks

/// Below this share of its first value, a pivot is rounding error.
constexpr float least_pivot = 1e-5F;

void fill_panel(const FactorObjective& objective, std::span<const Observation> rest,
                Strided<float> panel, auto width) {
  constexpr std::size_t ahead = 8;
  const auto mean = static_cast<float>(objective.mean);
  const auto alpha = static_cast<float>(objective.alpha);
  const bool implicit = objective.implicit;
  for (std::size_t k = 0; k < std::min(rest.size(), panel_rows); ++k) {
    if (k + ahead < rest.size()) prefetch(rest[k + ahead].row, width + (implicit ? 0 : 1));
    const auto [row, value] = rest[k];
    // A count's confidence beyond the 1 that the Gram matrix has given to every pair.
    const float scale = implicit ? std::sqrt(std::max(alpha * value, 1e-12F)) : 1;
    panel[k][0] = implicit ? scale + (1 / scale) : value - mean - row[width];
    panel[k][bias_place] = implicit ? 0 : 1;
    for (int i = 0; i < width; i += lane_count) {
      store(panel[k] + first_factor + i, scale * load(row + i));
    }
  }
}

}  // namespace

void Gram::add(const float* row, int width) {
  const auto stride = static_cast<std::size_t>(width);
  sums.resize(stride * stride);
  for (int r = 0; r < width; r += block_height) {
    add_products<block_height>({row + r, 0}, {row, 0}, 1, {&sums[r * stride], stride}, width);
  }
}

Gram& Gram::operator+=(const Gram& other) {
  sums.resize(std::max(sums.size(), other.sums.size()));
  for (std::size_t i = 0; i < other.sums.size(); ++i) sums[i] += other.sums[i];
  return *this;
}

double NormalEquations::fit(const FactorObjective& objective,
                            std::span<const Observation> observations, const Gram& gram,
                            float* row) {
  if (size_ != first_factor + objective.rank) {
    size_ = first_factor + objective.rank;
    width_ = round_up(objective.rank, row_padding);
    stride_ = width_ + row_padding;
    panel_.assign(panel_rows * stride_, 0);
  }
  matrix_.assign(round_up(size_, block_height) * stride_, 0);
  solution_.assign(stride_, 0);
  work_.resize(stride_);
  add_observations(objective, observations);
  const double lambda = objective.penalty(observations.size());
  add_priors(objective, lambda, gram);

  float* factors = solution_.data() + first_factor;
  solution_[0] = -1;
  if (objective.nonnegative) {
    solution_[bias_place] = objective.implicit ? 0 : row[width_];
    std::copy_n(row, objective.rank, factors);
  }
  const double minimum = objective.nonnegative ? solve_nonnegative() : solve_by_cholesky();
  std::copy_n(factors, objective.rank, row);
  if (objective.implicit) return 0;
  row[width_] = solution_[bias_place];
  const double penalty =
      (lambda * dot(row, row, width_)) + (objective.bias_lambda * row[width_] * row[width_]);
  return std::max(minimum - penalty, 0.0);
}

void NormalEquations::add_observations(const FactorObjective& objective,
                                       std::span<const Observation> observations) {
  while (!observations.empty()) {
    with_width(width_, [&](auto width) {
      fill_panel(objective, observations, {panel_.data(), stride_}, width);
    });
    const std::size_t count = std::min(observations.size(), panel_rows);
    for (int r = 0; r < size_; r += block_height) {
      add_products<block_height>({&panel_[r], stride_}, {panel_.data(), stride_}, count,
                                 {matrix()[r], stride_}, round_up(r + block_height, lane_count));
    }
    observations = observations.subspan(count);
  }
}

void NormalEquations::add_priors(const FactorObjective& objective, double lambda,
                                 const Gram& gram) {
  matrix()[bias_place][bias_place] += static_cast<float>(objective.bias_lambda);
  for (int r = 0; r < objective.rank; ++r) {
    float* row = matrix()[first_factor + r] + first_factor;
    row[r] += static_cast<float>(lambda);
    if (gram.sums.empty()) continue;
    for (int c = 0; c < objective.rank; ++c) row[c] += gram.sums[(r * width_) + c];
  }
}

/// Returns the objective's minimum.
float NormalEquations::solve_by_cholesky() {
  const Strided<float> lower = matrix();
  float* eliminated = work_.data();
  const auto eliminate_below = [&](int r, int columns) {
    for (int c = 0; c < columns; c += lane_count) store(eliminated + c, Lanes{});
    add_products<1>({lower[r + 1] + r, stride_}, {lower[r + 1], stride_}, size_ - r - 1,
                    {eliminated, 0}, columns);
    return lower[r][r] - eliminated[r];
  };
  for (int r = size_ - 1; r > 0; --r) {
    const int columns = round_up(r + 1, lane_count);
    const float pivot = eliminate_below(r, columns);
    // The diagonal is not read again, so its inverse takes its place.
    const float inverse = pivot > least_pivot * lower[r][r] ? 1 / std::sqrt(pivot) : 0;
    scale_and_add(lower[r], inverse, eliminated, -inverse, columns);
    lower[r][r] = inverse;
  }
  for (int r = 1; r < size_; ++r) {
    solution_[r] = -dot(lower[r], solution_.data(), round_up(r, lane_count)) * lower[r][r];
  }
  return eliminate_below(0, lane_count);
}

/// Coordinate descent, which clips each factor at 0. Returns the objective's minimum.
float NormalEquations::solve_nonnegative() {
  constexpr int most_sweeps = 500;
  constexpr float tolerance = 1e-11F;  // on a sweep's gain, over the most that one unknown can gain
  const Strided<float> full = matrix();
  float scale = 0;
  for (int r = 1; r < size_; ++r) {
    for (int c = 0; c < r; ++c) full[c][r] = full[r][c];
    if (full[r][r] > 0) scale = std::max(scale, full[r][0] / full[r][r] * full[r][0]);
  }
  const int columns = round_up(size_, lane_count);
  float* gradient = work_.data();
  std::ranges::fill(work_, 0);
  add_products<1>({solution_.data(), 1}, {full.first, stride_}, size_, {gradient, 0}, columns);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    float gain = 0;
    for (int r = 1; r < size_; ++r) {
      const float free = full[r][r] > 0 ? solution_[r] - (gradient[r] / full[r][r]) : 0;
      const float best = r == bias_place ? free : std::max(0.0F, free);
      const float change = best - solution_[r];
      if (change == 0) continue;
      solution_[r] = best;
      gain += change * change * full[r][r];
      scale_and_add(gradient, 1, full[r], change, columns);
    }
    if (gain <= tolerance * scale) break;
  }
  return dot(solution_.data(), gradient, columns);
}

}  // namespace gasket::factorisation
