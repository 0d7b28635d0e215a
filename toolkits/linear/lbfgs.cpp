#include <gasket/toolkits/linear/solver.hpp>

#include <ranges>

// L-BFGS (Liu and Nocedal, 1989), from the Hessian's diagonal. With an L1 penalty it keeps each
// step within an orthant, as OWL-QN does (Andrew and Gao, 2007). A round is mostly one sweep.

namespace gasket::linear_models {
namespace {

constexpr std::size_t remembered_steps = 10;
constexpr int most_backtracks = 40;

struct Secant {
  Vector step;
  Vector gradient_change;

  void serialize(auto& archive) { archive(step, gradient_change); }
};

class Lbfgs : public Solver {
 public:
  explicit Lbfgs(Problem& problem) : problem_(&problem) {}

  void improve(Point& point, std::uint64_t round) override {
    // The diagonal costs a sweep, and changes most at first.
    if (round == 1 || round == 4 || round % 16 == 0) curvature_ = problem_->curvature();
    Vector slopes(point.weights.size());
    parallel_each(slopes.size(),
                  [&](std::size_t i) { slopes[i] = problem_->steepest_slope(point, i); });
    if (step_from(point, slopes)) return;
    secants_.clear();
    if (!step_from(point, slopes)) problem_->evaluate(point);
  }

  std::size_t patience() const override { return 5; }

  void restart() override { secants_.clear(); }

  void save_in(SavedState& state) override {
    state.add_shared(curvature_);
    state.add_shared(secants_);
  }

 private:
  bool is_bounded(std::size_t i) const {
    return problem_->l1 > 0 && i < problem_->matrix.intercept();
  }

  /// The two-loop recursion, over the weights that L1 does not hold at 0.
  Vector ascent_at(const Point& point, const Vector& slopes) const {
    std::vector<Secant> reduced;
    Curvature reduced_curvature;
    if (problem_->l1 > 0) {
      reduced = secants_;
      reduced_curvature = curvature_;
      parallel_each(problem_->matrix.intercept(), [&](std::size_t i) {
        if (point.weights[i] != 0 || slopes[i] != 0) return;
        reduced_curvature.means[i] = 0;
        for (Secant& secant : reduced) secant.step[i] = secant.gradient_change[i] = 0;
      });
    }
    const std::vector<Secant>& secants = problem_->l1 > 0 ? reduced : secants_;
    const Curvature& curvature = problem_->l1 > 0 ? reduced_curvature : curvature_;

    struct Term {
      const Secant* secant;
      double product;
      double share;
    };
    std::vector<Term> terms;
    Vector rest = slopes;
    for (const Secant& secant : std::views::reverse(secants)) {
      const double product = dot(secant.step, secant.gradient_change);
      if (!(product > 0)) continue;
      terms.push_back({&secant, product, dot(secant.step, rest) / product});
      add_scaled(rest, -terms.back().share, secant.gradient_change);
    }
    Vector ascent;
    if (!terms.empty()) {
      const Vector& change = terms[0].secant->gradient_change;
      problem_->precondition(curvature, change, ascent);
      const double scale = terms[0].product / dot(change, ascent);
      parallel_each(rest.size(), [&](std::size_t i) { rest[i] *= scale; });
    }
    problem_->precondition(curvature, rest, ascent);
    for (const auto& [secant, product, share] : std::views::reverse(terms)) {
      add_scaled(ascent, share - (dot(secant->gradient_change, ascent) / product), secant->step);
    }
    return ascent;
  }

  /// Returns false, and leaves the point as it is, if no step lowers the objective.
  bool step_from(Point& point, const Vector& slopes) {
    const Vector ascent = ascent_at(point, slopes);
    Point trial = {Vector(ascent.size())};
    double step = 1;
    for (int trials = 0; trials < most_backtracks; ++trials) {
      const double expected = sum_of(ascent.size(), [&](std::size_t i) {
        const double weight = point.weights[i];
        const double moved = weight - (step * ascent[i]);
        const bool leaves_orthant =
            is_bounded(i) && moved * (weight != 0 ? weight : -slopes[i]) <= 0;
        trial.weights[i] = leaves_orthant ? 0 : moved;
        return slopes[i] * (trial.weights[i] - weight);
      });
      double shortening = 0.5;
      if (expected < 0) {
        problem_->evaluate(trial);
        const double change = trial.objective.smooth - point.objective.smooth;
        if (change <= 1e-4 * expected) {
          remember(point, trial);
          point = std::move(trial);
          return true;
        }
        if (-expected < 1e-15 * point.objective.exact) break;
        shortening =
            std::isfinite(change) ? std::max(0.1, expected / (expected - change) / 2) : 0.1;
      }
      step *= shortening;
    }
    return false;
  }

  void remember(const Point& from, const Point& to) {
    if (secants_.size() == remembered_steps) secants_.erase(secants_.begin());
    secants_.push_back(
        {difference(to.weights, from.weights), difference(to.gradient, from.gradient)});
  }

  Problem* problem_;
  Curvature curvature_;
  std::vector<Secant> secants_;
};

}  // namespace

std::unique_ptr<Solver> make_lbfgs(Problem& problem) { return std::make_unique<Lbfgs>(problem); }

}  // namespace gasket::linear_models
