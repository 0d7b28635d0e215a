// A vertex's matrix is the shared one, G + lambda I, plus a term for each neighbour. Those terms
// tend to have the shape of G, so the shared matrix is a good preconditioner, and two steps do what
// three would without it. Its product with the direction follows from the recurrence.

#include <gasket/toolkits/recommend/solvers.hpp>

#include <algorithm>
#include <array>

namespace gasket::factorisation {
namespace {

constexpr int steps = 2;

/// Calls `visit(rows, values, products)` on a few observations at a time, with the product of each
/// one's row and `vector`. Several rows at once share the loads of the vector.
template <std::size_t group = 4>
void for_each_product(std::span<const Observation> observations, const float* vector, auto width,
                      const auto& visit) {
  constexpr std::size_t ahead = 16;
  std::size_t first = 0;
  for (; first + group <= observations.size(); first += group) {
    std::array<const float*, group> rows;
    Four values{};
    std::array<Lanes, group> partial{};
    Four products{};
    for (std::size_t k = 0; k < group; ++k) {
      rows[k] = observations[first + k].row;
      values[k] = observations[first + k].value;
    }
    if (first + ahead + group <= observations.size()) {
      for (std::size_t k = 0; k < group; ++k) prefetch(observations[first + ahead + k].row, width);
    }
    for (int i = 0; i < width; i += lane_count) {
      for (std::size_t k = 0; k < group; ++k) partial[k] += load(rows[k] + i) * load(vector + i);
    }
    if constexpr (group == 4) {
      products = sums(partial);
    } else {
      products[0] = sum(partial[0]);
    }
    visit(rows, values, products);
  }
  if constexpr (group > 1) for_each_product<1>(observations.subspan(first), vector, width, visit);
}

/// Adds each neighbour's row to `out`, times the slope of its term at `vector`. With the `target` 1
/// that is the neighbours' part of the gradient, and with 0 their part of the matrix's product.
void add_slopes(std::span<const Observation> observations, float alpha, float target,
                const float* vector, float* out, int padded_rank) {
  with_width(padded_rank, [&](auto width) {
    for_each_product(observations, vector, width, [=](const auto rows, Four values, Four products) {
      const Four slopes = (alpha * values * (products - target)) - target;
      for (int i = 0; i < width; i += lane_count) {
        Lanes total = load(out + i);
        for (std::size_t k = 0; k < rows.size(); ++k) total += slopes[k] * load(rows[k] + i);
        store(out + i, total);
      }
    });
  });
}

/// The sum of each count times the square of its row's product with `vector`.
float weighted_squares(std::span<const Observation> observations, const float* vector,
                       int padded_rank) {
  return with_width(padded_rank, [&](auto width) {
    Four total{};
    for_each_product(observations, vector, width,
                     [&](const auto& /*rows*/, Four values, Four products) {
                       total += values * products * products;
                     });
    return total[0] + total[1] + total[2] + total[3];
  });
}

}  // namespace

std::vector<float> preconditioner(const FactorObjective& objective, const Gram& gram) {
  const std::size_t width = round_up(objective.rank, row_padding);
  std::vector<double> matrix(gram.sums.begin(), gram.sums.end());
  matrix.resize(width * width);
  double trace = 0;
  for (std::size_t i = 0; i < width; ++i) trace += matrix[(i * width) + i];
  // Without a penalty, the matrix may be singular.
  const double ridge = std::max({objective.lambda, 1e-5 * trace, 1e-20});
  for (std::size_t i = 0; i < width; ++i) matrix[(i * width) + i] += ridge;
  // Gauss and Jordan's elimination in place, which needs no pivoting on a definite matrix.
  for (std::size_t i = 0; i < width; ++i) {
    const std::span pivot_row(&matrix[i * width], width);
    const double pivot = std::exchange(pivot_row[i], 1);
    for (double& entry : pivot_row) entry /= pivot;
    for (std::size_t r = 0; r < width; ++r) {
      if (r == i) continue;
      const double factor = std::exchange(matrix[(r * width) + i], 0);
      for (std::size_t c = 0; c < width; ++c) matrix[(r * width) + c] -= factor * pivot_row[c];
    }
  }
  return {matrix.begin(), matrix.end()};
}

void ConjugateGradient::improve(const FactorObjective& objective,
                                std::span<const Observation> observations, const Gram& gram,
                                std::span<const float> inverse, float* row) {
  const int width = round_up(objective.rank, row_padding);
  const auto stride = static_cast<std::size_t>(width);
  const auto alpha = static_cast<float>(objective.alpha);
  vectors_.assign(5 * stride, 0);
  float* gradient = vectors_.data();
  float* direction = gradient + stride;
  float* shared_product = direction + stride;  // of the shared matrix and the direction
  float* product = shared_product + stride;    // of the vertex's matrix and the direction
  float* descent = product + stride;
  const auto add_product = [&](const float* matrix, const float* vector, float* out) {
    add_products<1>({vector, 1}, {matrix, stride}, objective.rank, {out, 0}, width);
  };

  scale_and_add(gradient, 0, row, static_cast<float>(objective.lambda), width);
  add_product(gram.sums.data(), row, gradient);
  add_slopes(observations, alpha, 1, row, gradient, width);
  float last_norm = 0;
  for (int step = 1; step <= steps; ++step) {
    std::fill_n(descent, width, 0);
    add_product(inverse.data(), gradient, descent);
    const float norm = dot(gradient, descent, width);
    if (norm <= 1e-10F * last_norm) return;  // only rounding error is left
    const float kept = step == 1 ? 0 : norm / last_norm;
    last_norm = norm;
    scale_and_add(direction, kept, descent, 1, width);
    scale_and_add(shared_product, kept, gradient, 1, width);
    // The last step needs only its length, which is half the work.
    float curvature = 0;
    std::copy_n(shared_product, width, product);
    if (step < steps) {
      add_slopes(observations, alpha, 0, direction, product, width);
    } else {
      curvature = alpha * weighted_squares(observations, direction, width);
    }
    curvature += dot(direction, product, width);
    if (curvature <= 0) return;
    scale_and_add(row, 1, direction, -norm / curvature, width);
    scale_and_add(gradient, 1, product, -norm / curvature, width);
  }
}

}  // namespace gasket::factorisation
