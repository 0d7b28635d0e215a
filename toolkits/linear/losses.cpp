#include <gasket/toolkits/linear/losses.hpp>

#include <algorithm>
#include <cmath>

namespace gasket::linear_models {
namespace {

// A narrower corner needs fewer updates of the multipliers, and is harder to minimise.
constexpr double hinge_narrowing = 0.5;
constexpr double least_hinge_width = 0.2;

}  // namespace

RowLosses::RowLosses(Loss loss, Samples& samples, std::size_t outputs)
    : multipliers(loss == Loss::hinge ? samples.rows : 0),
      loss_(loss),
      outputs_(outputs),
      targets_(std::move(samples.targets)),
      classes_(std::move(samples.classes)) {}

RowLosses::Terms RowLosses::terms(std::size_t first, std::size_t count, const double* scores,
                                  double* slopes, double* curvatures) const {
  LossSums sums;
  double factor = 1;
  if (loss_ == Loss::squared) {
    for (std::size_t i = 0; i < count; ++i) {
      slopes[i] = scores[i] - targets_[first + i];
      curvatures[i] = 1;
      sums.smooth += slopes[i] * slopes[i] / 2;
    }
  } else if (loss_ == Loss::hinge) {
    for (std::size_t i = 0; i < count; ++i) {
      const double side = sign(first + i);
      const double shortfall = 1 - (side * scores[i]);
      const double old = multipliers[first + i];
      const double unbounded = old + (shortfall / hinge_width);
      const double multiplier = std::clamp(unbounded, 0.0, 1.0);
      slopes[i] = -side * multiplier;
      curvatures[i] = multiplier == unbounded ? 1 / hinge_width : 0;
      const double lower = multiplier * shortfall;
      sums.smooth += lower - (hinge_width / 2 * (multiplier - old) * (multiplier - old));
      sums.exact += std::max(0.0, shortfall);
      sums.slack += std::max(0.0, shortfall) - lower;
    }
  } else if (outputs_ == 1) {
    for (std::size_t i = 0; i < count; ++i) {
      const double side = sign(first + i);
      const double margin = side * scores[i];
      const double odds = std::exp(-std::abs(margin));
      const double likelier = 1 / (1 + odds);
      slopes[i] = -side * likelier * (margin > 0 ? odds : 1);
      curvatures[i] = odds * likelier * likelier;
      sums.smooth += std::max(0.0, -margin);
      factor *= 1 + odds;
    }
  } else {
    for (std::size_t i = 0, at = 0; i < count; ++i, at += outputs_) {
      const double top = *std::max_element(scores + at, scores + at + outputs_);
      double total = 0;
      for (std::size_t k = at; k < at + outputs_; ++k) {
        slopes[k] = std::exp(scores[k] - top);
        total += slopes[k];
      }
      for (std::size_t k = at; k < at + outputs_; ++k) curvatures[k] = slopes[k] /= total;
      slopes[at + classes_[first + i]] -= 1;
      sums.smooth += top - scores[at + classes_[first + i]];
      factor *= total;
    }
  }
  return {sums, factor};
}

LossSums RowLosses::evaluate(std::size_t first, std::size_t count, const double* scores,
                             double* slopes, double* curvatures) const {
  auto [sums, factor] = terms(first, count, scores, slopes, curvatures);
  if (loss_ == Loss::logistic) sums.smooth += std::log(factor);
  if (loss_ != Loss::hinge) sums.exact = sums.smooth;
  return sums;
}

void RowLosses::differentiate(std::size_t row, const double* scores, double* slopes,
                              double* curvatures) const {
  terms(row, 1, scores, slopes, curvatures);
}

double RowLosses::sum_of_targets() const {
  return sum_of(targets_.size(), [&](std::size_t row) { return targets_[row]; });
}

void RowLosses::sharpen(const Vector& slopes) {
  parallel_each(slopes.size(),
                [&](std::size_t i) { multipliers[i] = static_cast<float>(std::abs(slopes[i])); });
  hinge_width = std::max(least_hinge_width, hinge_width * hinge_narrowing);
}

}  // namespace gasket::linear_models
