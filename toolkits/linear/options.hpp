#pragma once

#include <gasket/toolkits/linear.hpp>

namespace gasket::linear_models {

constexpr bool is_stochastic(LinearSolver solver) { return solver >= LinearSolver::sgd; }

LinearSolver solver_for(const LinearOptions& options, const RunOptions& run, bool sparse_rows);

}  // namespace gasket::linear_models
