#include <gasket/cluster/launch.hpp>
#include <gasket/toolkits/lda.hpp>

#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/rig.hpp"
#include "toolkits/plain_lda.hpp"

namespace gasket::test::topics {
namespace {

constexpr std::size_t side = 5;
constexpr std::size_t bar_words = side * side;
constexpr std::size_t bars = 2 * side;

/// The words are the cells of a square, and the planted topics are its rows and its columns.
std::size_t cell_of(std::size_t bar, std::size_t i) {
  return bar < side ? (bar * side) + i : (i * side) + bar - side;
}

/// Document d has bar d % 10 for two thirds of its tokens, and one other.
Documents bar_documents(std::size_t count, std::size_t length) {
  Random random(3);
  Documents documents(count);
  for (std::size_t d = 0; d < count; ++d) {
    const std::size_t other = random() % bars;
    for (std::size_t i = 0; i < length; ++i) {
      documents[d].push_back(cell_of(i % 3 == 0 ? other : d % bars, random() % side));
    }
  }
  return documents;
}

Matrix dense(const TopicRows& rows, std::size_t topics) {
  Matrix matrix(rows.size(), std::vector<double>(topics));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = rows.begin[row]; i < rows.begin[row + 1]; ++i) {
      matrix[row].at(rows.topics[i]) = rows.values[i];
    }
  }
  return matrix;
}

TopicRows all_shares(Cluster& cluster, const DocumentTopics& mine) {
  TopicRows all;
  for (const TopicRows& part : all_gather(cluster, mine.shares)) all.append(part);
  return all;
}

class Topics : public testing::Test {
 public:
  /// As LDA-C, with a pair for each token.
  InputOptions written(const Documents& documents) const {
    std::string text;
    for (const auto& tokens : documents) {
      text += std::to_string(tokens.size());
      for (const std::size_t word : tokens) text.append(" " + std::to_string(word)).append(":1");
      text += '\n';
    }
    return {.paths = {folder.write("corpus", text)}};
  }

  /// With all workers' documents.
  static LdaResult train(const InputOptions& input, const LdaOptions& options, Rig rig = {}) {
    LdaResult whole;
    with_graph(rig, input, [&](const Graph& graph) {
      LdaResult result = lda(graph, options);
      result.documents.shares = all_shares(graph.cluster(), result.documents);
      if (graph.cluster().rank() == 0) whole = std::move(result);
    });
    return whole;
  }

  static void with_graph(Rig rig, const InputOptions& input, const GraphJob& job) {
    launch_in_process({rig.workers, rig.threads}, [&](Cluster& cluster) {
      job(load_graph(cluster, input, {.keep_repeats = true, .partitioner = rig.partitioner}));
    });
  }

  TempFolder folder;
};

TEST_F(Topics, ThatWerePlantedAreRecovered) {
  const LdaResult result = train(written(bar_documents(200, 45)), {.topics = bars}, {2});
  EXPECT_TRUE(result.converged);
  const Matrix counts = dense(result.model.counts, bars);
  const Matrix shares = dense(result.documents.shares, bars);
  const std::vector<double> sizes = result.model.topic_sizes();
  for (std::size_t bar = 0; bar < bars; ++bar) {
    std::vector<double> overlaps(bars);
    for (std::size_t topic = 0; topic < bars; ++topic) {
      for (std::size_t i = 0; i < side; ++i) {
        overlaps[topic] += std::min(1.0 / side, counts[cell_of(bar, i)][topic] / sizes[topic]);
      }
    }
    const std::size_t topic = std::ranges::max_element(overlaps) - overlaps.begin();
    EXPECT_GT(overlaps[topic], 0.93) << "bar " << bar;
    EXPECT_GT(shares[bar][topic], 0.5) << "document " << bar;
  }
}

void expect_consistent(const LdaResult& result, const Documents& documents) {
  const TopicModel& model = result.model;
  Counts counts = {dense(result.documents.shares, model.topics), dense(model.counts, model.topics),
                   model.topic_sizes()};
  std::vector<double> frequencies(counts.of_words.size());
  std::vector<double> sizes(model.topics);
  for (std::size_t d = 0; d < documents.size(); ++d) {
    for (const std::size_t word : documents[d]) ++frequencies[word];
    for (std::size_t topic = 0; topic < model.topics; ++topic) {
      double& count = counts.of_documents[d][topic];
      count = std::round(count * static_cast<double>(documents[d].size()));
      sizes[topic] += count;
    }
    EXPECT_EQ(sum_of(counts.of_documents[d]), documents[d].size());
  }
  EXPECT_EQ(sizes, counts.sizes);
  for (std::size_t word = 0; word < frequencies.size(); ++word) {
    EXPECT_EQ(sum_of(counts.of_words[word]), frequencies[word]);
  }
  EXPECT_NEAR(result.log_likelihood, counts.log_likelihood(model.alpha, model.beta), 1e-5);
}

TEST_F(Topics, HaveConsistentCountsThatAreTheSameOnAnyWorkersAndThreads) {
  Documents documents = bar_documents(300, 80);
  documents[7].clear();
  documents[150] = bar_documents(1, 3000)[0];  // with many topics, it is sampled in groups
  const InputOptions input = written(documents);
  for (const std::uint64_t topics : {1, 13, 64, 65, 700}) {
    const LdaOptions options = {.topics = topics, .iterations = 5, .samples = 1};
    const LdaResult alone = train(input, options);
    expect_consistent(alone, documents);
    for (const Rig rig : {Rig{1, 3}, Rig{3, 1, Partitioner::hash}, Rig{2, 2, Partitioner::hdrf}}) {
      const LdaResult shared = train(input, options, rig);
      EXPECT_TRUE(shared.model.counts == alone.model.counts) << topics;
      EXPECT_TRUE(shared.documents.shares == alone.documents.shares) << topics;
      EXPECT_EQ(shared.log_likelihood, alone.log_likelihood) << topics;
    }
  }
}

TEST_F(Topics, AreFoundWithMoreWorkersThanDocuments) {
  const Documents documents = {{0, 1, 1}};
  expect_consistent(train(written(documents), {.topics = 100, .samples = 1}, {4}), documents);
}

TEST_F(Topics, OfLongDocumentsSettleWhereAPlainSamplerDoes) {
  Documents documents = bar_documents(3, 900);
  std::iota(documents[0].begin(), documents[0].begin() + bar_words, 0);
  std::vector<double> ours;
  LdaOptions options = {.topics = 400, .alpha = 0.5, .beta = 0.1, .iterations = 300, .warm_up = 0};
  options.on_round = [&](const LdaRound& round) { ours.push_back(round.log_likelihood); };
  const LdaResult result = train(written(documents), options);
  EXPECT_GT(result.documents.shares.begin[1], 200);
  const std::vector<double> plain = plain_gibbs(documents, bar_words, 400, 0.5, 0.1, 150);
  const auto settled = [](const std::vector<double>& all) {
    return std::accumulate(all.end() - 12, all.end(), 0.0) / 12;
  };
  EXPECT_NEAR(settled(ours), settled(plain), 0.05);
}

TEST_F(Topics, OfNewDocumentsFollowTheExactPosterior) {
  for (const std::uint32_t topics : {3U, 70U}) {
    TopicModel model = {topics, 1.0 / topics, 0.5, Ids(Array<std::uint64_t>{0, 1})};
    for (const std::uint32_t word : {0U, 1U}) {
      model.counts.add(word, 9);
      model.counts.add(topics - 1, 4 + (20 * word));
      model.counts.end_row();
    }
    const Matrix counts = dense(model.counts, topics);
    const std::vector<double> sizes = model.topic_sizes();
    const auto chance = [&](std::size_t word, std::size_t k) {
      return (counts[word][k] + 0.5) / (sizes[k] + 1);
    };
    std::vector<double> exact(topics);
    for (std::size_t a = 0; a < topics; ++a) {
      for (std::size_t b = 0; b < topics; ++b) {
        const double weight = chance(0, a) * chance(1, b) * (model.alpha + (a == b ? 1 : 0));
        exact[a] += weight;
        exact[b] += weight;
      }
    }
    constexpr std::size_t copies = 1000;
    with_graph({2}, written(Documents(copies, {0, 1, 2})), [&](const Graph& graph) {
      const Inference inferred = infer_topics(graph, model, {.burn_in = 50, .samples = 100});
      EXPECT_EQ(inferred.unknown_words, 1);
      const Matrix shares = dense(all_shares(graph.cluster(), inferred.documents), topics);
      for (std::size_t topic = 0; topic < topics; ++topic) {
        double mean = 0;
        for (const auto& row : shares) mean += row[topic] / copies;
        const double expected = exact[topic] / sum_of(exact);
        EXPECT_NEAR(mean, expected, 0.015 * std::sqrt(expected)) << topic << " of " << topics;
      }
    });
  }
}

Documents tokens_in(const InputOptions& input) {
  const EdgeList list = read_edges(input).list;
  Documents documents(list.sides[0].size());
  for (const EdgeBlock& block : list.blocks) {
    for (std::size_t i = 0; i < block.edges.size(); ++i) {
      auto& tokens = documents[block.edges[i].source];
      tokens.insert(tokens.end(), static_cast<std::size_t>(block.weights[i]),
                    block.edges[i].target - documents.size());
    }
  }
  return documents;
}

TEST_F(Topics, OfRealTextReachAPlainSamplersLikelihood) {
  const std::filesystem::path data = shared_data() / "ml" / "text";
  if (!exists(data) || GASKET_SANITIZED) GTEST_SKIP() << "needs " << data << " and a release build";
  for (const char* name : {"docword.kos.txt.gz", "ap.ldac.gz"}) {
    const InputOptions input = {.paths = {data / name}};
    const LdaResult result = train(input, {.topics = 20, .iterations = 40});
    const std::size_t words = result.model.words.size();
    EXPECT_GT(result.log_likelihood,
              plain_gibbs(tokens_in(input), words, 20, 0.1, 0.01, 40).back());
  }
}

}  // namespace
}  // namespace gasket::test::topics
