#include <gasket/toolkits/linear/solver.hpp>

#include <limits>

// Newton's method with a line search. Preconditioned conjugate gradients solve for each step, until
// the quadratic model stops gaining (Nash and Sofer, 1990; Galli and Lin, 2021).

namespace gasket::linear_models {
namespace {

constexpr int most_gradient_steps = 250;
constexpr double forcing = 0.3;

/// Solves for Newton's step, over the weights that L1 does not hold at 0. Gains are those of the
/// quadratic model, doubled.
class ConjugateGradients {
 public:
  ConjugateGradients(Problem& problem, const Point& point)
      : problem_(&problem),
        curvature_(problem.curvature()),
        direction_(point.weights.size(), 0),
        residual_(direction_.size()) {
    parallel_each(residual_.size(),
                  [&](std::size_t i) { residual_[i] = -problem.steepest_slope(point, i); });
    for (std::size_t i = 0; problem.l1 > 0 && i < problem.matrix.intercept(); ++i) {
      if (point.weights[i] != 0 || residual_[i] != 0) continue;
      held_.push_back(i);
      curvature_.means[i] = 0;
    }
    problem.precondition(curvature_, residual_, conjugate_);
    size_ = dot(residual_, conjugate_);
  }

  /// Returns false if there is no further step.
  bool advance() {
    if (steps_ == most_gradient_steps || !(size_ > 0)) return false;
    problem_->multiply_by_hessian(conjugate_, product_);
    for (const std::size_t i : held_) product_[i] = 0;
    const double length = size_ / dot(conjugate_, product_);
    if (!(length > 0 && std::isfinite(length))) return false;
    ++steps_;
    add_scaled(direction_, length, conjugate_);
    add_scaled(residual_, -length, product_);
    last_gain_ = length * size_;
    gained_ += last_gain_;
    problem_->precondition(curvature_, residual_, scaled_);
    size_before_ = std::exchange(size_, dot(residual_, scaled_));
    parallel_each(conjugate_.size(), [&](std::size_t i) {
      conjugate_[i] = scaled_[i] + (size_ / size_before_ * conjugate_[i]);
    });
    return true;
  }

  bool has_slowed() const {
    return steps_ * last_gain_ <= forcing * gained_ ||
           (size_ <= 1e-3 * gained_ && size_ <= 1e-2 * size_before_);
  }

  /// A bound on what further steps can gain, as no direction is flatter than its penalty makes it.
  double most_left() const { return problem_->gain_if_flattest(curvature_, residual_); }

  const Vector& direction() const { return direction_; }

 private:
  Problem* problem_;
  Curvature curvature_;
  std::vector<std::size_t> held_;
  Vector direction_;
  Vector residual_;
  Vector conjugate_;
  Vector scaled_;
  Vector product_;
  int steps_ = 0;
  double size_ = 0;  // of the residual, once it is preconditioned
  double size_before_ = 0;
  double gained_ = 0;
  double last_gain_ = 0;
};

class Newton : public Solver {
 public:
  explicit Newton(Problem& problem) : problem_(&problem) {}

  void improve(Point& point, std::uint64_t /*round*/) override {
    ConjugateGradients solve(*problem_, point);
    while (solve.advance() && !solve.has_slowed()) {
    }
    problem_->search(point.weights, solve.direction());
    problem_->evaluate(point);
  }

  std::size_t patience() const override { return problem_->losses.loss() == Loss::hinge ? 2 : 1; }

 private:
  Problem* problem_;
};

}  // namespace

std::unique_ptr<Solver> make_newton(Problem& problem) { return std::make_unique<Newton>(problem); }

std::uint64_t cross_valleys(Problem& problem, Point& point, double allowance) {
  constexpr std::uint64_t most_steps = 50;
  constexpr int most_idle_steps = 3;  // a step may end early, at a corner
  const double worth_a_step = 10 * allowance;
  const double may_be_left = 2 * 90 * allowance;
  Point moved = point;
  std::uint64_t steps = 0;
  double least_bound = std::numeric_limits<double>::infinity();
  double gain = 0;
  for (int idle = 0; steps < most_steps; ++steps) {
    ConjugateGradients solve(problem, moved);
    // One row with a huge value can hold the steps back, which then lower only the bound.
    const double bound = solve.most_left();
    idle = gain > allowance || bound < least_bound / 4 ? 0 : idle + 1;
    least_bound = std::min(least_bound, bound);
    if (bound <= may_be_left || idle == most_idle_steps) break;
    while (solve.advance() && solve.most_left() > may_be_left / 2) {
    }
    const double before = moved.objective.smooth;
    problem.search(moved.weights, solve.direction());
    problem.evaluate(moved);
    gain = before - moved.objective.smooth;
  }
  if (point.objective.smooth - moved.objective.smooth > worth_a_step) {
    point = std::move(moved);
    return steps;
  }
  if (steps > 0) problem.evaluate(point);
  return 0;
}

}  // namespace gasket::linear_models
