#include <gasket/base/error.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "toolkits/ratings.hpp"

namespace gasket::test {
namespace {

using testing::FloatNear;
using testing::Pointwise;
using Vector = std::vector<double>;

/// One vertex's normal equations over its factors and its bias, built pair by pair.
struct System {
  System(const FactorObjective& objective, const FactorModel::Side& others,
         const std::map<Index, double>& ratings)
      : size(objective.rank + 1), matrix(size, Vector(size)), right(size) {
    for (Index other = 0; other < others.ids.size(); ++other) {
      const bool rated = ratings.contains(other);
      if (!rated && !objective.implicit) continue;
      const double rating = rated ? ratings.at(other) : 0;
      const double weight = objective.implicit ? 1 + (objective.alpha * rating) : 1;
      const double target = objective.implicit ? static_cast<double>(rated)
                                               : rating - objective.mean - others.biases[other];
      const float* factors = others.factors.data() + (other * (size - 1));
      Vector row(factors, factors + size - 1);
      row.push_back(objective.implicit ? 0 : 1);
      for (std::size_t i = 0; i < size; ++i) {
        right[i] += weight * target * row[i];
        for (std::size_t j = 0; j < size; ++j) matrix[i][j] += weight * row[i] * row[j];
      }
    }
    for (std::size_t i = 0; i + 1 < size; ++i) {
      matrix[i][i] +=
          objective.lambda + (objective.rating_lambda * static_cast<double>(ratings.size()));
    }
    matrix.back().back() += objective.implicit ? 1 : objective.bias_lambda;
  }

  Vector solve() {
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t r = 0; r < size; ++r) {
        const double factor = r == i ? 0 : matrix[r][i] / matrix[i][i];
        for (std::size_t c = i; c < size; ++c) matrix[r][c] -= factor * matrix[i][c];
        right[r] -= factor * right[i];
      }
    }
    for (std::size_t i = 0; i < size; ++i) right[i] /= matrix[i][i];
    return right;
  }

  /// How far `x` would move in entry `i` to its best value.
  double slack(const Vector& x, std::size_t i) const {
    double slope = -right[i];
    for (std::size_t j = 0; j < size; ++j) slope += matrix[i][j] * x[j];
    return -slope / matrix[i][i];
  }

  std::size_t size;
  std::vector<Vector> matrix;
  Vector right;
};

Vector row_of(const FactorModel& model, const FactorModel::Side& side, std::size_t i) {
  const float* factors = side.factors.data() + (i * model.objective.rank);
  Vector row(factors, factors + model.objective.rank);
  row.push_back(side.biases[i]);
  return row;
}

void expect_same(const FactorModel& a, const FactorModel& b, float tolerance) {
  EXPECT_THAT(a.users.factors, Pointwise(FloatNear(tolerance), b.users.factors));
  EXPECT_THAT(a.items.factors, Pointwise(FloatNear(tolerance), b.items.factors));
  EXPECT_THAT(a.users.biases, Pointwise(FloatNear(tolerance), b.users.biases));
  EXPECT_THAT(a.items.biases, Pointwise(FloatNear(tolerance), b.items.biases));
  EXPECT_EQ(a.seen_items, b.seen_items);
  EXPECT_EQ(a.items.counts, b.items.counts);
}

// The ranks reach each size of ghost, and both sides of a padded width.
TEST(Als, OneRoundAgreesWithADenseSolve) {
  const std::array ratings = {ratings_by(0), ratings_by(1)};
  for (const std::uint64_t rank : {0, 1, 7, 8, 32, 50, 64, 70, 130}) {
    const FactorModel before =
        train(als, {.rank = rank, .lambda = 1, .rating_lambda = 0.05, .iterations = 1}).model;
    const FactorModel after = train(als, {.iterations = 1, .start = &before}, {.workers = 2}).model;
    for (std::size_t i = 0; i < ratings[1].size(); i += 1 + rank / 2) {
      EXPECT_THAT(row_of(after, after.users, i),
                  Pointwise(testing::DoubleNear(1e-4),
                            System(before.objective, before.items, ratings[0][i]).solve()))
          << "rank " << rank << ", user " << i;
      EXPECT_THAT(row_of(after, after.items, i),
                  Pointwise(testing::DoubleNear(1e-4),
                            System(before.objective, after.users, ratings[1][i]).solve()))
          << "rank " << rank << ", item " << i;
    }
  }
}

TEST(Als, ReportsTheTrainingErrorOfItsModel) {
  for (const bool nonnegative : {false, true}) {
    const TrainedModel trained =
        train(als, {.lambda = 1, .iterations = 2, .nonnegative = nonnegative});
    double squares = 0;
    const auto ratings = ratings_by(0);
    for (Index user = 0; user < ratings.size(); ++user) {
      for (const auto& [item, rating] : ratings[user]) {
        squares += std::pow(raw_score(trained.model, user, item) - rating, 2);
      }
    }
    EXPECT_NEAR(*trained.last_round.train_rmse, std::sqrt(squares / trained.training_pairs), 1e-4);
  }
}

TEST(Als, ConjugateGradientSettlesOnTheDenseSolution) {
  const auto ratings = ratings_by(1);
  for (const std::uint64_t rank : {5, 64}) {
    const FactorModel model =
        train(als, {.rank = rank, .iterations = 25, .implicit = true, .alpha = 0.5}).model;
    for (std::size_t item = 0; item < ratings.size(); item += rank / 2) {
      EXPECT_THAT(row_of(model, model.items, item),
                  Pointwise(testing::DoubleNear(2e-3),
                            System(model.objective, model.users, ratings[item]).solve()));
    }
  }
}

TEST(Als, NonnegativeFactorsCannotBeImprovedWithinTheirBounds) {
  const auto ratings = ratings_by(1);
  for (const bool implicit : {false, true}) {
    const FactorModel model =
        train(als,
              {.rank = 6, .lambda = 1, .iterations = 2, .implicit = implicit, .nonnegative = true})
            .model;
    EXPECT_EQ(std::ranges::min(model.users.factors), 0);
    EXPECT_GT(std::ranges::max(model.users.factors), 0.1);
    for (std::size_t item = 0; item < ratings.size(); ++item) {
      const Vector row = row_of(model, model.items, item);
      const System system(model.objective, model.users, ratings[item]);
      for (std::size_t k = 0; k < row.size(); ++k) {
        const double best = row[k] + system.slack(row, k);
        EXPECT_NEAR(row[k], k + 1 < row.size() ? std::max(best, 0.0) : best, 1e-3);
      }
    }
  }
}

TEST(Als, GivesTheSameModelOnAnyWorkers) {
  for (const auto [implicit, nonnegative] :
       {std::array{false, false}, {true, false}, {false, true}}) {
    const FactorOptions options = {.rank = 6,
                                   .lambda = 2,
                                   .iterations = 3,
                                   .implicit = implicit,
                                   .nonnegative = nonnegative,
                                   .holdout = 0.1};
    const TrainedModel alone = train(als, options);
    expect_same(train(als, options, {.threads = 3}).model, alone.model, 0);
    for (const Setting& setting : {Setting{2, 2}, Setting{3, 1, Partitioner::metis}, Setting{8}}) {
      const TrainedModel spread = train(als, options, setting);
      expect_same(spread.model, alone.model, 1e-3F);
      EXPECT_EQ(spread.test_pairs, alone.test_pairs);
      EXPECT_NEAR(implicit ? spread.last_round.ranking->ndcg : *spread.last_round.test_rmse,
                  implicit ? alone.last_round.ranking->ndcg : *alone.last_round.test_rmse, 1e-3);
    }
  }
}

TEST(Als, GoesOnFromAModelAsIfItHadNotStopped) {
  for (const bool implicit : {false, true}) {
    const FactorModel half =
        train(als, {.rank = 6, .lambda = 2, .iterations = 2, .implicit = implicit}).model;
    expect_same(train(als, {.iterations = 2, .implicit = implicit, .start = &half}).model,
                train(als, {.rank = 6, .lambda = 2, .iterations = 4, .implicit = implicit}).model,
                0);
  }
}

TEST(Factorisation, ARoundSendsAboutOneVectorForEachGhost) {
  const auto bytes_of_a_round = [](Trainer trainer, FactorOptions options) {
    std::array<RunStats, 2> records;
    for (const std::uint64_t rounds : {1, 2}) {
      options.iterations = rounds;
      train(trainer, options, {.workers = 2, .record = &records[rounds - 1]});
    }
    return static_cast<double>(records[1].bytes_sent - records[0].bytes_sent);
  };
  // On two workers, each of the 448 vertices has one ghost at most.
  EXPECT_LT(bytes_of_a_round(als, {.rank = 32}), 1.25 * 448 * 32 * 4);
  EXPECT_LT(bytes_of_a_round(als, {.rank = 130}), 1.25 * 448 * 130 * 4);
  EXPECT_LT(bytes_of_a_round(sgd, {.rank = 32}), 1.25 * 192 * 32 * 4);
  constexpr double grams = 4 * 64 * 64 * 4;  // from each worker, for each side
  EXPECT_LT(bytes_of_a_round(als, {.rank = 64, .implicit = true}), (1.1 * 448 * 64 * 4) + grams);
}

TEST(Factorisation, DefaultsFindThePlantedFactorsOnAnyWorkers) {
  const auto error = [](Trainer trainer, std::uint64_t rank, int workers) {
    const Setting setting = {.workers = workers, .data = {Shape::ratings, 10, 48}};
    return *train(trainer, {.rank = rank, .holdout = 0.1}, setting).last_round.test_rmse;
  };
  const double of_biases = error(als, 0, 1);
  const double of_sgd = error(sgd, 16, 1);
  EXPECT_LT(error(als, 16, 1), of_biases - 0.015);
  EXPECT_LT(of_sgd, of_biases - 0.015);
  EXPECT_NEAR(error(sgd, 16, 2), of_sgd, 0.005);
  EXPECT_NEAR(error(sgd, 16, 3), of_sgd, 0.005);
}

TEST(Sgd, NearsTheMinimumThatAlsFinds) {
  const FactorModel exact = train(als, {.rank = 0, .iterations = 50}).model;
  expect_same(train(sgd, {.rank = 0, .iterations = 300, .step = 0.3}, {3}).model, exact, 0.05F);
}

TEST(Sgd, RepeatsBitForBit) {
  const FactorOptions options = {.iterations = 3};
  expect_same(train(sgd, options, {2, 2}).model, train(sgd, options, {2, 2}).model, 0);
}

TEST(Sgd, RefusesAStepThatDiverges) {
  for (const double step : {30.0, 1e9}) EXPECT_THROW(train(sgd, {.step = step}, {2}), InputError);
}

}  // namespace
}  // namespace gasket::test
