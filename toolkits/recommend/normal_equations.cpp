// An observation is a row [target, 1, factors...], and the sum of the rows' outer products holds
// the whole problem: the targets' squares, the right-hand side in column 0, and the matrix. With -1
// as the first entry of the solution, solution' * matrix * solution is the objective.
//
// Only the lower triangle is kept, in whole vectors, and it is factored from the last row up.

#include <gasket/toolkits/recommend/solvers.hpp>

#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace gasket::factorisation {
namespace {

constexpr int bias_place = 1;
constexpr int first_factor = 2;
constexpr int block_height = 4;
constexpr std::size_t panel_rows = 64;  // which stay in the first cache at the usual ranks

/// Below this share of its first value, a pivot is rounding error.
constexpr float least_pivot = 1e-5F;

/// The rows of observations from one factor on, as `add_products` takes them.
struct Gathered {
  const Observation* first;
  int factor;

  const float* operator[](std::size_t k) const { return first[k].row + factor; }
};

/// The same, while the cache fetches that part of later rows. So spread out, memory keeps up.
struct Prefetching {
  Gathered rows;
  std::size_t ahead;

  const float* operator[](std::size_t k) const {
    __builtin_prefetch(rows[k + ahead] + block_height);
    return rows[k];
  }
};

/// Adds explicit ratings to the targets' squares, the right-hand side and the bias's column.
void add_ratings(std::span<const Observation> observations, float mean, int width, float* pairs,
                 Strided<float> borders, Strided<float> matrix) {
  float squares = 0;
  float sum = 0;
  for (std::size_t k = 0; k < observations.size(); ++k) {
    const float target = observations[k].value - mean - observations[k].row[width];
    pairs[2 * k] = target;
    pairs[(2 * k) + 1] = 1;
    squares += target * target;
    sum += target;
  }
  matrix[0][0] += squares;
  matrix[bias_place][0] += sum;
  matrix[bias_place][bias_place] += static_cast<float>(observations.size());
  add_products<2, 4>({pairs, 2}, Gathered{observations.data(), 0}, observations.size(), borders,
                     width);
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
  size_ = first_factor + objective.rank;
  width_ = round_up(objective.rank, row_padding);
  stride_ = width_ + row_padding;
  matrix_.assign((first_factor + width_) * stride_, 0);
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
  // The first two columns are summed as rows, in whole vectors.
  borders_.assign(first_factor * stride_, 0);
  const Strided<float> borders = {borders_.data(), stride_};
  std::array<float, 2 * panel_rows> pairs;
  while (!observations.empty()) {
    // Of about equal sizes, since a short panel costs nearly as much as a full one.
    const std::size_t count = observations.size() / slice_count(observations.size(), panel_rows);
    std::span<const Observation> panel = observations.first(count);
    observations = observations.subspan(count);
    if (objective.implicit) {
      panel = weigh_counts(panel, static_cast<float>(objective.alpha));
    } else {
      add_ratings(panel, static_cast<float>(objective.mean), width_, pairs.data(), borders,
                  matrix());
    }
    const std::size_t ahead = objective.implicit ? 0 : std::min(count, observations.size());
    for (int r = round_up(objective.rank, block_height) - block_height; r >= 0; r -= block_height) {
      add_products<block_height>(Prefetching{{panel.data(), r}, ahead}, Gathered{panel.data(), 0},
                                 count, {matrix()[first_factor + r] + first_factor, stride_},
                                 round_up(r + block_height, lane_count));
    }
  }
  for (int k = 0; k < objective.rank; ++k) {
    for (int c = 0; c < first_factor; ++c) matrix()[first_factor + k][c] = borders[c][k];
  }
}

/// Adds counts to the right-hand side. Returns copies of the rows, each scaled by the root of its
/// confidence beyond the 1 that the Gram matrix gives to every pair.
std::span<const Observation> NormalEquations::weigh_counts(std::span<const Observation> counts,
                                                           float alpha) {
  weighed_rows_.assign(counts.size() * width_, 0);
  weighed_.clear();
  for (const auto [row, count] : counts) {
    float* copy = &weighed_rows_[weighed_.size() * width_];
    scale_and_add(copy, 0, row, std::sqrt(alpha * count), width_);
    scale_and_add(borders_.data(), 1, row, 1 + (alpha * count), width_);
    weighed_.push_back({copy, count});
  }
  return weighed_;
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
