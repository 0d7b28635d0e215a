#include <gasket/toolkits/linear/problem.hpp>

#include <gasket/cluster/collectives.hpp>

#include <algorithm>
#include <optional>

// The line search. One sweep finds how the scores change, and the trials then read only those.

namespace gasket::linear_models {
namespace {

constexpr int most_trials = 60;
constexpr double flat_enough = 0.1;  // of the first slope

struct LineSums {
  double loss = 0;
  double slope = 0;

  LineSums operator+(const LineSums& other) const {
    return {loss + other.loss, slope + other.slope};
  }
};

}  // namespace

/// Step 0 uses the `slopes` that are there, and any other step replaces them.
Problem::Trial Problem::try_step(const Vector& weights, const Vector& direction, double step) {
  const std::size_t outputs = matrix.outputs();
  std::vector<LineSums> lanes(matrix.lanes().size());
  matrix.for_each_lane([&](const Lane& lane) {
    LineSums sums;
    std::vector<double> moved(Matrix::block_rows * outputs);
    std::vector<double> unused(moved.size());
    for (std::size_t first = lane.begin; first < lane.end; first += Matrix::block_rows) {
      const std::size_t count = std::min(Matrix::block_rows, lane.end - first);
      const std::size_t at = first * outputs;
      const std::span<const double> changes(&score_changes_[at], count * outputs);
      if (step > 0) {
        for (std::size_t i = 0; i < changes.size(); ++i)
          moved[i] = scores[at + i] + (step * changes[i]);
        sums.loss += losses.evaluate(first, count, moved.data(), &slopes[at], unused.data()).smooth;
      }
      sums.slope += std::inner_product(changes.begin(), changes.end(), &slopes[at], 0.0);
    }
    lanes[lane.number] = sums;
  });
  const LineSums sums =
      all_reduce(matrix.cluster(), std::accumulate(lanes.begin(), lanes.end(), LineSums()));
  if (step > 0) smooth_loss_ = sums.loss / matrix.total_rows();

  const auto moved = [&](std::size_t i) { return weights[i] + (step * direction[i]); };
  const double penalties =
      sum_of(matrix.intercept(), [&](std::size_t i) { return penalty(moved(i)); });
  const double penalty_slope = sum_of(matrix.intercept(), [&](std::size_t i) {
    const double weight = moved(i);
    return direction[i] * ((l2 * weight) + std::copysign(l1, weight == 0 ? direction[i] : weight));
  });
  return {step, smooth_loss_ + penalties, (sums.slope / matrix.total_rows()) + penalty_slope};
}

double Problem::search(Vector& weights, const Vector& direction) {
  const std::size_t outputs = matrix.outputs();
  score_changes_.resize(scores.size());
  const auto keep = [&](const Lane&, std::size_t first, std::size_t count, double* values) {
    std::copy_n(values, count * outputs, &score_changes_[first * outputs]);
  };
  matrix.sweep({.in = &direction, .visit = keep});

  const Trial start = try_step(weights, direction, 0);
  if (!(start.slope < 0)) return 0;
  Trial low = start;
  std::optional<Trial> high;
  double step = 1;
  for (int trials = 1;; ++trials) {
    const Trial trial = try_step(weights, direction, step);
    const bool is_lower = trial.value <= start.value;
    // Beyond the corners of L1, the slope may jump past 0.
    const bool is_bracketed = high && high->step - low.step < 0.01 * low.step;
    if (is_lower && (is_bracketed || std::abs(trial.slope) <= -flat_enough * start.slope)) break;
    if (trials == most_trials) {
      if (is_lower) break;
      // Rounding hides what is left to gain. This puts the slopes back.
      try_step(weights, direction, std::numeric_limits<double>::denorm_min());
      return 0;
    }
    const Trial before = low;
    if (trial.slope < 0 && is_lower) {
      low = trial;
    } else {
      high = trial;
    }
    const Trial& from = high ? low : before;
    const Trial& to = high ? *high : low;
    double share = from.slope / (from.slope - to.slope);
    if (!std::isfinite(share)) share = high ? 0.1 : 4;
    share = high ? std::clamp(share, 0.1, 0.9) : std::clamp(1.3 * share, 1.5, 8.0);
    step = from.step + (share * (to.step - from.step));
  }
  add_scaled(weights, step, direction);
  add_scaled(scores, step, score_changes_);
  return step;
}

}  // namespace gasket::linear_models
