#pragma once

#include <gasket/toolkits/recommend/factor_table.hpp>

#include <span>
#include <vector>

// Fitting one vertex's row while its neighbours' rows are held still. Rows are FactorTable's.

namespace gasket::factorisation {

/// A neighbour's row, and the rating or the count between the two.
struct Observation {
  const float* row;
  float value;
};

/// The sum of the outer products of one side's factors: `width` by `width`, or empty for none.
struct Gram {
  void add(const float* row, int width);
  Gram& operator+=(const Gram& other);
  void serialize(auto& archive) { archive(sums); }

  std::vector<float> sums;
};

/// The exact fit. Where the system is singular, as it can be without a penalty, an unknown that
/// adds nothing to those before it gets 0.
class NormalEquations {
 public:
  /// `gram` is of the neighbours' whole side, for an implicit objective. A nonnegative fit starts
  /// from what `row` holds. Returns the squared error left on explicit ratings, or else 0.
  double fit(const FactorObjective& objective, std::span<const Observation> observations,
             const Gram& gram, float* row);

 private:
  Strided<float> matrix() { return {matrix_.data(), stride_}; }
  void add_observations(const FactorObjective& objective,
                        std::span<const Observation> observations);
  std::span<const Observation> weigh_counts(std::span<const Observation> counts, float alpha);
  void add_priors(const FactorObjective& objective, double lambda, const Gram& gram);
  float solve_by_cholesky();
  float solve_nonnegative();

  int size_ = 0;  // of the matrix
  int width_ = 0;
  std::size_t stride_ = 0;
  Array<float> borders_;
  Array<float> weighed_rows_;
  Array<Observation> weighed_;
  Array<float> matrix_;
  Array<float> solution_;
  Array<float> work_;
};

/// The `inverse` that `ConjugateGradient` takes with this Gram matrix.
std::vector<float> preconditioner(const FactorObjective& objective, const Gram& gram);

/// For an implicit objective: a few steps from what `row` holds, with no matrix for the vertex.
/// Takács, Pilászy and Tikk, "Applications of the conjugate gradient method for implicit feedback
/// collaborative filtering" (2011).
class ConjugateGradient {
 public:
  void improve(const FactorObjective& objective, std::span<const Observation> observations,
               const Gram& gram, std::span<const float> inverse, float* row);

 private:
  Array<float> vectors_;
};

}  // namespace gasket::factorisation
