#include <gasket/toolkits/linear/solver.hpp>

// Newton's method with a line search. Preconditioned conjugate gradients solve for each step, until
// the quadratic model stops gaining (Nash and Sofer, 1990; Galli and Lin, 2021).

namespace gasket::linear_models {
namespace {

constexpr int most_gradient_steps = 250;
constexpr double forcing = 0.3;

class Newton : public Solver {
 public:
  explicit Newton(Problem& problem) : problem_(&problem) {}

  void improve(Point& point, std::uint64_t /*round*/) override {
    problem_->search(point.weights, direction_at(point));
    problem_->evaluate(point);
  }

  std::size_t patience() const override { return problem_->losses.loss() == Loss::hinge ? 2 : 1; }

 private:
  Vector direction_at(const Point& point) {
    const Curvature curvature = problem_->curvature();
    Vector direction(point.weights.size(), 0);
    Vector residual = difference(direction, point.gradient);
    Vector scaled;
    problem_->precondition(curvature, residual, scaled);
    Vector conjugate = scaled;
    Vector product;
    double size = dot(residual, scaled);
    double gained = 0;
    for (int steps = 1; steps <= most_gradient_steps && size > 0; ++steps) {
      problem_->multiply_by_hessian(conjugate, product);
      const double length = size / dot(conjugate, product);
      if (!(length > 0 && std::isfinite(length))) break;
      add_scaled(direction, length, conjugate);
      gained += length * size;
      if (steps * length * size <= forcing * gained) break;
      add_scaled(residual, -length, product);
      problem_->precondition(curvature, residual, scaled);
      const double before = std::exchange(size, dot(residual, scaled));
      if (size <= 1e-3 * gained && size <= 1e-2 * before) break;
      parallel_each(conjugate.size(), [&](std::size_t i) {
        conjugate[i] = scaled[i] + (size / before * conjugate[i]);
      });
    }
    return direction;
  }

  Problem* problem_;
};

}  // namespace

std::unique_ptr<Solver> make_newton(Problem& problem) { return std::make_unique<Newton>(problem); }

}  // namespace gasket::linear_models
