#pragma once

#include <gasket/toolkits/recommend/factor_table.hpp>

#include <span>

namespace gasket::factorisation {

/// A rating between two rows, less the mean.
struct Sample {
  Index user;
  Index item;
  float residual;
};

/// The arithmetic of SGD. Each vertex has a step of its own, which falls with the squared errors
/// that it has met, as in AdaGrad; that state is in the spare floats of its row. Its penalty is
/// spread over its ratings, so the objective is that of ALS.
class SgdSteps {
 public:
  /// `deviation` is the ratings', so that scaling them changes nothing else.
  SgdSteps(const FactorObjective& objective, double deviation, double step);

  /// Sets each row's step for the next epoch. `counts` are of the rows' ratings.
  void adapt(FactorTable& table, std::span<const Index> counts) const;

  /// Takes a step for each sample. Returns the sum of the squared errors from before their steps.
  double descend(std::span<const Sample> samples, FactorTable& users, FactorTable& items) const;

 private:
  float variance_;
  float factor_step_;
  float bias_step_;
  float lambda_;
  float rating_lambda_;
  float bias_lambda_;
};

}  // namespace gasket::factorisation
