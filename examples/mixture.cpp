// A model of one's own on allreduce: a mixture of normal distributions, fitted to a number a line
// by expectation-maximisation. It shows a reducer of one's own, a sum in place, and checkpoints.
//
//   mixture heights.txt --components 2 --workers 3 --checkpoint saved

#include <gasket/gasket.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "my_lines.hpp"

struct Component {
  double weight = 0;
  double mean = 0;
  double variance = 0;
};
using Mixture = std::vector<Component>;

/// Components that are spread evenly between the least and the most of all workers' numbers.
Mixture first_guess(gasket::Cluster& cluster, const std::vector<double>& numbers, int count) {
  struct Range {
    double least = std::numeric_limits<double>::max();
    double most = std::numeric_limits<double>::lowest();
  };
  const auto cover = [](Range one, Range other) {
    return Range{std::min(one.least, other.least), std::max(one.most, other.most)};
  };
  Range range;
  for (const double number : numbers) range = cover(range, {number, number});
  range = gasket::all_reduce(cluster, range, cover);
  const double step = (range.most - range.least) / count;
  if (step == 0) throw gasket::InputError("all the numbers are the same");
  Mixture mixture(count);
  for (int i = 0; i < count; ++i) mixture[i] = {1, range.least + ((i + 0.5) * step), step * step};
  return mixture;
}

/// For each component, this worker's sums of the numbers' shares in it, times 1, their distances
/// from its mean, and the squares of those.
std::vector<double> moments_of(const std::vector<double>& numbers, const Mixture& mixture) {
  std::vector<double> moments(3 * mixture.size());
  std::vector<double> density(mixture.size());
  for (const double number : numbers) {
    double total = std::numeric_limits<double>::min();
    for (std::size_t i = 0; i < mixture.size(); ++i) {
      const auto [weight, mean, variance] = mixture[i];
      density[i] = weight * std::exp(-std::pow(number - mean, 2) / (2 * variance));
      density[i] /= std::sqrt(variance);
      total += density[i];
    }
    for (std::size_t i = 0; i < mixture.size(); ++i) {
      const double distance = number - mixture[i].mean;
      moments[3 * i] += density[i] / total;
      moments[(3 * i) + 1] += density[i] / total * distance;
      moments[(3 * i) + 2] += density[i] / total * distance * distance;
    }
  }
  return moments;
}

void refit(Mixture& mixture, const std::vector<double>& moments) {
  double total = 0;
  for (std::size_t i = 0; i < mixture.size(); ++i) total += moments[3 * i];
  for (std::size_t i = 0; i < mixture.size(); ++i) {
    const double shift = moments[(3 * i) + 1] / moments[3 * i];
    const double variance = (moments[(3 * i) + 2] / moments[3 * i]) - (shift * shift);
    if (!std::isnormal(variance) || variance < 0) {
      throw gasket::InputError("a component has shrunk to a point; try fewer --components");
    }
    mixture[i] = {moments[3 * i] / total, mixture[i].mean + shift, variance};
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): run_main catches what the job throws
int main(int argc, char** argv) {
  int components = 2;
  std::uint64_t iterations = 100;
  const auto job = [&](gasket::Task& task) {
    if (components < 1) throw gasket::InputError("--components must be 1 or more");
    const std::vector<double> numbers = my_lines<double>(task);
    Mixture mixture = first_guess(task.cluster(), numbers, components);
    gasket::SavedState state;
    state.add_shared(mixture);
    gasket::Checkpointer checkpointer(task.cluster(), task.options(), "mixture");
    for (auto round = checkpointer.resume(state); round < iterations; ++round) {
      std::vector<double> moments = moments_of(numbers, mixture);
      gasket::all_reduce_in_place(task.cluster(), moments);
      refit(mixture, moments);  // every worker has the same sums, and so gets the same model
      checkpointer.end_round(state);
    }
    task.write_file([&](gasket::OutputFile& file) {
      for (const auto& [weight, mean, variance] : mixture) {
        file.write(file.encode(std::to_string(weight) + '\t' + std::to_string(mean) + '\t' +
                               std::to_string(std::sqrt(variance)) + '\n'));
      }
    });
  };
  return gasket::run_main(argc, argv,
                          {"mixture",
                           "Print the weight, mean and deviation of each component of a mixture",
                           {{"--components", &components, "How many normal distributions"},
                            {"--iterations", &iterations, "Rounds of fitting"}},
                           job,
                           gasket::Scope::rows});
}
