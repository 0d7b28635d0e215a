#include <gasket/toolkits/kmeans.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/random.hpp>
#include <gasket/cluster/all_reduce.hpp>
#include <gasket/cluster/launch.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/files.hpp"

namespace gasket::test::k_means {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

struct Points {
  std::uint32_t features;
  std::vector<float> values;

  std::size_t size() const { return values.size() / features; }
};

struct Layout {
  int workers = 1;
  int threads = 1;
  bool sparse = false;
};

Samples share_of(Cluster& cluster, const Points& points, bool sparse) {
  const auto start = [&](int rank) { return points.size() * rank / cluster.size(); };
  Array<std::uint64_t> starts = {0};
  Array<std::uint32_t> features;
  Array<float> values;
  for (std::size_t row = start(cluster.rank()); row < start(cluster.rank() + 1); ++row) {
    for (std::uint32_t feature = 0; feature < points.features; ++feature) {
      const float value = points.values[(row * points.features) + feature];
      if (sparse && value == 0) continue;
      features.push_back(feature);
      values.push_back(value);
    }
    starts.push_back(values.size());
  }
  return sparse ? make_samples(cluster, points.features, starts, features, values)
                : make_samples(cluster, points.features, values);
}

/// With the clusters of all rows.
KMeansResult clustered(const Points& points, const KMeansOptions& options, Layout layout = {}) {
  KMeansResult whole;
  launch_in_process({layout.workers, layout.threads}, [&](Cluster& cluster) {
    KMeansResult result = kmeans(cluster, share_of(cluster, points, layout.sparse), options);
    const auto clusters = all_gather_joined(cluster, result.assignment.clusters);
    result.assignment.clusters.assign(clusters.begin(), clusters.end());
    if (cluster.rank() == 0) whole = std::move(result);
  });
  return whole;
}

/// Row i lies in a cube of side `side` about the point i % blobs, in a cube of side 100.
Points blobs(std::size_t rows, std::uint32_t features, std::size_t count, double side) {
  Points points = {features, std::vector<float>(rows * features)};
  Random noise(1);
  for (std::size_t i = 0; i < points.values.size(); ++i) {
    const double middle = 100 * Random(i / features % count, i % features).real();
    points.values[i] = static_cast<float>(middle < 30 ? 0 : middle + (side * noise.real()));
  }
  return points;
}

void expect_same(const KMeansResult& a, const KMeansResult& b) {
  EXPECT_TRUE(a.model.centres == b.model.centres);
  EXPECT_TRUE(a.assignment.clusters == b.assignment.clusters);
  EXPECT_EQ(a.assignment.inertia, b.assignment.inertia);
  EXPECT_EQ(a.best.rounds, b.best.rounds);
}

/// By plain loops: each row is with its nearest centre, and each centre is its rows' mean.
void expect_fixed_point(const Points& points, const KMeansResult& result) {
  const KMeansModel& model = result.model;
  std::vector<double> sums(model.centres.size());
  double inertia = 0;
  for (std::size_t row = 0; row < points.size(); ++row) {
    const float* values = &points.values[row * points.features];
    std::vector<double> squares(model.cluster_count());
    for (std::size_t i = 0; i < model.centres.size(); ++i) {
      const double difference = double{values[i % points.features]} - model.centres[i];
      squares[i / points.features] += difference * difference;
    }
    const std::size_t own = result.assignment.clusters[row];
    ASSERT_LE(squares[own], std::ranges::min(squares) * (1 + 1e-5)) << row;
    inertia += squares[own];
    for (std::size_t i = 0; i < points.features; ++i)
      sums[(own * points.features) + i] += values[i];
  }
  EXPECT_NEAR(result.assignment.inertia, inertia, 1e-6 * inertia);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto size = static_cast<double>(result.assignment.sizes[i / points.features]);
    ASSERT_FLOAT_EQ(model.centres[i], static_cast<float>(sums[i] / size));
  }
}

TEST(KMeans, FindsPlantedClusters) {
  const KMeansResult result = clustered(blobs(2000, 12, 40, 1), {.clusters = 40});
  EXPECT_THAT(result.assignment.sizes, testing::Each(50));
  for (std::size_t row = 40; row < 2000; ++row) {
    ASSERT_EQ(result.assignment.clusters[row], result.assignment.clusters[row - 40]);
  }
}

TEST(KMeans, ReachesAFixedPointThatNeitherPruningNorWorkersChange) {
  struct Case {
    std::uint32_t features;
    std::uint64_t clusters;
    bool sparse;
  };
  for (const auto [features, clusters, sparse] :
       {Case{5, 1, false}, Case{5, 7, false}, Case{5, 150, false}, Case{35, 5, false},
        Case{40, 70, false}, Case{5, 7, true}, Case{5, 37, true}}) {
    const Points points = blobs(4500, features, 9, 40);
    KMeansOptions options = {.clusters = clusters, .tolerance = 0};
    const KMeansResult result = clustered(points, options, {1, 1, sparse});
    EXPECT_TRUE(result.best.converged);
    EXPECT_LT(result.computed_share, 0.7);
    expect_fixed_point(points, result);
    expect_same(clustered(points, options, {3, 1, sparse}), result);
    options.prune = false;
    expect_same(clustered(points, options, {1, 3, sparse}), result);
  }
}

TEST(KMeans, BreaksTiesOnALatticeAlikeWithAndWithoutPruning) {
  // Tenths are not exact, so distances that should tie differ by how they are rounded.
  for (const std::uint32_t features : {2, 37}) {
    Points lattice = {features, std::vector<float>(2000UL * features)};
    Random random(2);
    for (float& value : lattice.values) {
      value = 0.1F * static_cast<float>(random() % (features == 2 ? 30 : 2));
    }
    const auto start = std::span(lattice.values).first(50UL * features);
    // Centres that each have a row or two stay on the lattice.
    for (const std::size_t rows : {80, 2000}) {
      const Points points = {features,
                             {lattice.values.data(), lattice.values.data() + (rows * features)}};
      const KMeansResult pruned = clustered(points, {.tolerance = 0, .start = start}, {8});
      expect_same(clustered(points, {.tolerance = 0, .start = start, .prune = false}), pruned);
      expect_fixed_point(points, pruned);
    }
  }
}

TEST(KMeans, SharesOutTheSumsOfWideCentresAmongThreads) {
  const Points points = blobs(30, 30'000, 4, 50);
  const KMeansResult result = clustered(points, {.clusters = 10, .tolerance = 0}, {1, 3, true});
  expect_fixed_point(points, result);
}

TEST(KMeans, SeparatesRowsThatLieFarFromTheOriginOrBesideAnOutlier) {
  const std::vector<float> start = {4e6F, 4e6F + 3, 1e12F};
  const KMeansResult result = clustered({1, {4e6F, 4e6F + 1, 4e6F + 10, 4e6F + 11, 1e12F}},
                                        {.tolerance = 0, .start = start});
  EXPECT_THAT(result.model.centres, ElementsAre(4e6F + 0.5F, 4e6F + 10.5F, 1e12F));
  EXPECT_EQ(result.assignment.inertia, 1);
}

TEST(KMeans, MovesEmptyClustersToDifferentFarRows) {
  const std::vector<float> start = {0, 0, 0, 500};
  const Points points = {1, {0, 0, 0, 0, 0, 10, 10, 21, 21, 21, 50, 50, 50, 50}};
  const KMeansResult result = clustered(points, {.start = start});
  EXPECT_THAT(result.model.centres, UnorderedElementsAre(0, 10, 21, 50));
  expect_same(clustered(points, {.start = start}, {8}), result);
}

TEST(KMeans, GivesAsManyClustersAsThereAreDistinctRows) {
  for (const bool sparse : {false, true}) {
    const KMeansResult result = clustered(blobs(300, 9, 3, 0), {.clusters = 20}, {2, 1, sparse});
    EXPECT_THAT(result.assignment.sizes, ElementsAre(100, 100, 100));
    EXPECT_EQ(result.assignment.inertia, 0);
    EXPECT_THAT(clustered({2, {0, 0, 0, 0}}, {.clusters = 2}, {8, 1, sparse}).model.centres,
                ElementsAre(0, 0));
  }
  const std::vector<float> start = {1, 2, 3};
  EXPECT_THAT(clustered({1, {1, 1, 3, 3}}, {.start = start}).assignment.sizes,
              ElementsAre(2, 0, 2));
  EXPECT_EQ(clustered(blobs(200, 9, 200, 1), {.clusters = 200}).assignment.inertia, 0);
}

TEST(KMeans, KeepsTheBestOfItsStarts) {
  std::vector<double> inertias;
  const auto note = [&](const KMeansTrial& trial) { inertias.push_back(trial.inertia); };
  const Points points = blobs(500, 4, 30, 30);
  const KMeansResult result =
      clustered(points, {.clusters = 9, .tolerance = 0, .restarts = 6, .on_trial = note});
  ASSERT_EQ(inertias.size(), 6);
  EXPECT_LT(std::ranges::min(inertias), std::ranges::max(inertias));
  EXPECT_EQ(result.assignment.inertia, std::ranges::min(inertias));
  expect_fixed_point(points, result);
}

TEST(KMeans, RefusesWhatItCannotCluster) {
  EXPECT_THROW(clustered({1, {1, 2}}, {.clusters = 3}), InputError);
  EXPECT_THROW(clustered({1, {1, 2}}, {}), InputError);
  EXPECT_THROW(clustered({1, {1, 1e20F}}, {.clusters = 2}), InputError);
  EXPECT_THROW(clustered({1, {1e-30F, 2e-30F}}, {.clusters = 2}), InputError);
  const std::vector<float> start = {1, 2, 3};
  EXPECT_THROW(clustered({2, {1, 2, 3, 4}}, {.start = start}), InputError);
}

TEST(KMeans, ComesWithinOnePercentOfScikitLearnOnDigits) {
  const std::string path = shared_data() / "ml/dense/digits.csv.gz";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is absent";
  constexpr double scikit_learns = 1'165'189;  // KMeans(10, n_init=10, random_state=0)
  Cluster cluster;
  const Samples digits = read_samples(cluster, {.paths = {path}, .ignore = "65"});
  EXPECT_NEAR(kmeans(cluster, digits, {.clusters = 10, .restarts = 10}).assignment.inertia,
              scikit_learns, 0.01 * scikit_learns);
}

}  // namespace
}  // namespace gasket::test::k_means
