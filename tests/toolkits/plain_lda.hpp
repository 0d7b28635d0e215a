#pragma once

#include <gasket/base/random.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gasket::test::topics {

using Matrix = std::vector<std::vector<double>>;
/// Each one's tokens.
using Documents = std::vector<std::vector<std::size_t>>;

inline double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

inline std::size_t draw_from(const std::vector<double>& weights, Random& random) {
  double rest = random.real() * sum_of(weights);
  for (std::size_t i = 0; i + 1 < weights.size(); ++i) {
    rest -= weights[i];
    if (rest < 0) return i;
  }
  return weights.size() - 1;
}

struct Counts {
  /// log p(words, topics) for each token.
  double log_likelihood(double alpha, double beta) const {
    const auto rising = [](double prior, double count) {
      return count == 0 ? 0 : std::lgamma(prior + count) - std::lgamma(prior);
    };
    double sum = 0;
    for (const auto& row : of_documents) {
      for (const double count : row) sum += rising(alpha, count);
      sum -= rising(alpha * static_cast<double>(row.size()), sum_of(row));
    }
    for (const auto& row : of_words) {
      for (const double count : row) sum += rising(beta, count);
    }
    for (const double size : sizes)
      sum -= rising(beta * static_cast<double>(of_words.size()), size);
    return sum / sum_of(sizes);
  }

  Matrix of_documents;
  Matrix of_words;
  std::vector<double> sizes;
};

/// The textbook's sampler. Returns the log likelihood after each tenth sweep.
inline std::vector<double> plain_gibbs(const Documents& documents, std::size_t words,
                                       std::size_t topics, double alpha, double beta, int sweeps) {
  std::vector<double> weights(topics);
  Counts counts = {Matrix(documents.size(), weights), Matrix(words, weights), weights};
  Documents assigned = documents;
  Random random(5);
  const auto count = [&](std::size_t document, std::size_t token, double step) {
    const std::size_t topic = assigned[document][token];
    counts.of_documents[document][topic] += step;
    counts.of_words[documents[document][token]][topic] += step;
    counts.sizes[topic] += step;
  };
  const auto resample = [&](std::size_t document, std::size_t token) {
    count(document, token, -1);
    const double* in_document = counts.of_documents[document].data();
    const double* of_word = counts.of_words[documents[document][token]].data();
    const double all_betas = beta * static_cast<double>(words);
    for (std::size_t k = 0; k < topics; ++k) {
      weights[k] = (in_document[k] + alpha) * (of_word[k] + beta) / (counts.sizes[k] + all_betas);
    }
    return draw_from(weights, random);
  };
  std::vector<double> likelihoods;
  for (int sweep = 0; sweep <= sweeps; ++sweep) {
    for (std::size_t document = 0; document < documents.size(); ++document) {
      for (std::size_t token = 0; token < documents[document].size(); ++token) {
        assigned[document][token] = sweep == 0 ? random() % topics : resample(document, token);
        count(document, token, 1);
      }
    }
    if (sweep > 0 && sweep % 10 == 0) likelihoods.push_back(counts.log_likelihood(alpha, beta));
  }
  return likelihoods;
}

}  // namespace gasket::test::topics
