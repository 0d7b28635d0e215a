#include <gasket/toolkits/recommend/sgd_steps.hpp>

#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace gasket::factorisation {
namespace {

// What a row holds after its factors.
constexpr int bias = 0;
constexpr int squared_errors = 1;
constexpr int pace = 2;     // the share of the first step that is left
constexpr int penalty = 3;  // the share of the vertex's penalty that each rating bears

/// The pace is the inverse root of 1 + this times the squared errors, in units of the variance.
constexpr float slowing = 0.06F;
/// Each rating of the coming epoch counts as this much error, or a busy vertex would start too
/// fast.
constexpr float foreseen = 0.3F;
constexpr std::size_t prefetch_ahead = 12;

constexpr std::size_t batch_size = 4;
using Batch = Four;

/// For each sample of a batch: how much of its vertex's factors stays, and how much of the other
/// end's is added.
struct Moves {
  Batch keep;
  Batch pull;
  Batch bias_keep;
  Batch bias_pull;
};

}  // namespace

SgdSteps::SgdSteps(const FactorObjective& objective, double deviation, double step)
    : variance_(static_cast<float>(deviation * deviation)),
      factor_step_(static_cast<float>(step / deviation)),
      bias_step_(static_cast<float>(0.75 * step)),
      lambda_(static_cast<float>(objective.lambda)),
      rating_lambda_(static_cast<float>(objective.rating_lambda)),
      bias_lambda_(static_cast<float>(objective.bias_lambda)) {}

void SgdSteps::adapt(FactorTable& table, std::span<const Index> counts) const {
  parallel_each(table.size(), [&](std::size_t row) {
    float* tail = table[row] + table.width();
    const float count = std::max<float>(1, counts[row]);
    const float errors = (tail[squared_errors] / variance_) + (count * foreseen);
    tail[pace] = 1 / std::sqrt(1 + (slowing * errors));
    tail[penalty] = 1 / count;
  });
}

double SgdSteps::descend(std::span<const Sample> samples, FactorTable& users,
                         FactorTable& items) const {
  using Rows = std::array<float*, batch_size>;
  const auto moves_of = [*this](const Rows& rows, int width, Batch errors) {
    const auto column = [&](int place) {
      return Batch{rows[0][width + place], rows[1][width + place], rows[2][width + place],
                   rows[3][width + place]};
    };
    // A penalty may pull a value to zero, but never past it.
    const auto kept = [](Batch shrinking) {
      const Batch left = 1 - shrinking;
      return left > 0 ? left : 0;
    };
    const Batch shares = column(penalty);
    const Batch paces = column(pace);
    const Batch step = factor_step_ * paces;
    const Batch bias_step = bias_step_ * paces * paces;  // which suits a mean
    return Moves{kept(step * ((lambda_ * shares) + rating_lambda_)), step * errors,
                 kept(bias_step * bias_lambda_ * shares), bias_step * errors};
  };
  return with_width(users.width(), [&](auto width) {
    const std::size_t stride = width + FactorTable::tail;
    float* const first_user = users[0];
    float* const first_item = items[0];
    double total = 0;
    // A batch's errors come before its steps, so that their long chains of arithmetic overlap.
    for (std::size_t first = 0; first < samples.size(); first += batch_size) {
      const std::size_t count = std::min(batch_size, samples.size() - first);
      Rows user_rows;
      Rows item_rows;
      Batch errors{};
      std::array<Lanes, batch_size> products{};
#pragma GCC unroll 4
      for (std::size_t k = 0; k < batch_size; ++k) {
        const Sample& sample = samples[first + std::min(k, count - 1)];
        const float* user = user_rows[k] = first_user + (sample.user * stride);
        const float* item = item_rows[k] = first_item + (sample.item * stride);
        for (int i = 0; i < width; i += lane_count) products[k] += load(user + i) * load(item + i);
        errors[k] = sample.residual - user[width + bias] - item[width + bias];
        const Sample& later = samples[std::min(first + k + prefetch_ahead, samples.size() - 1)];
        prefetch(first_user + (later.user * stride), width + FactorTable::tail);
      }
      errors -= sums(products);
      const Moves of_users = moves_of(user_rows, width, errors);
      const Moves of_items = moves_of(item_rows, width, errors);
      const Batch squares = errors * errors;
      float batch_total = 0;
      for (std::size_t k = 0; k < count; ++k) {
        float* user = user_rows[k];
        float* item = item_rows[k];
        for (int i = 0; i < width; i += lane_count) {
          const Lanes x = load(user + i);
          const Lanes y = load(item + i);
          store(user + i, (of_users.keep[k] * x) + (of_users.pull[k] * y));
          store(item + i, (of_items.keep[k] * y) + (of_items.pull[k] * x));
        }
        const auto move_tail = [&](float* tail, const Moves& moves) {
          tail[bias] = (moves.bias_keep[k] * tail[bias]) + moves.bias_pull[k];
          tail[squared_errors] += squares[k];
        };
        move_tail(user + width, of_users);
        move_tail(item + width, of_items);
        batch_total += squares[k];
      }
      total += batch_total;
    }
    return total;
  });
}

}  // namespace gasket::factorisation
