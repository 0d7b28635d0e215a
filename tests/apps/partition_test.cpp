#include "apps/shell.hpp"

namespace gasket::test {
namespace {

class Partition : public Shell {
  void SetUp() override {
    output("gasket generate kronecker --scale 9 -o plain.tsv");
    output(
        R"(awk 'NR == 1 { print "from to weight" } NR > 1 { print "v" $1, "v" $2, NR % 7 }' plain.tsv >g.txt)");
  }
};

TEST_F(Partition, ForetellsTheRunOnAsManyWorkers) {
  EXPECT_TRUE(holds(output("gasket partition plain.tsv --parts 3 --stats stats.json"),
                    "replication factor  1."));
  const double replication = stat("replication_factor");
  const double balance = stat("edge_balance");
  const double bytes = stat("bytes_per_round");
  output("gasket pagerank plain.tsv --workers 3 --iterations 50 --stats stats.json");
  EXPECT_NEAR(stat("replication_factor"), replication, 0.05);
  EXPECT_NEAR(stat("edge_balance"), balance, 0.03);
  EXPECT_NEAR(stat("bytes_sent") / 50, bytes, 0.2 * bytes);
}

TEST_F(Partition, SavesPartsThatRunsLoadWithoutCutting) {
  const std::string job =
      "gasket sssp --source $(awk 'NR == 2 { print $1 }' g.txt) --stats stats.json ";
  const std::string expected = output(job + "g.txt");
  output("gasket partition g.txt --parts 4 --workers 3 -o g.gsc --stats stats.json");
  const double replication = stat("replication_factor");
  const double balance = stat("edge_balance");
  for (const int workers : {1, 2, 3, 4}) {
    EXPECT_EQ(output(job + "g.gsc --workers " + std::to_string(workers)), expected);
    EXPECT_EQ(stat("partition") > 0, workers == 3);
  }
  EXPECT_DOUBLE_EQ(stat("replication_factor"), replication);
  EXPECT_DOUBLE_EQ(stat("edge_balance"), balance);
  for (const std::string flag : {" --reverse", " --undirected"}) {
    const std::string flagged = job + flag;
    EXPECT_EQ(output(flagged + " g.gsc --workers 2"), output(flagged + " g.txt"));
  }
}

TEST_F(Partition, StillOpensVersionOne) {
  const std::string job = "gasket convert " GASKET_SOURCE_DIR;
  EXPECT_EQ(output(job + "/tests/apps/saved/flights-v1.gsc"),
            output(job + "/datasets/flights.csv"));
}

TEST_F(Partition, RefusesDamageAndWrongUse) {
  output("gasket partition g.txt --parts 2 -o g.gsc");
  const std::string whole = contents("g.gsc");
  for (const std::size_t place :
       {std::size_t{20}, std::size_t{64}, std::size_t{200}, whole.size() - 1}) {
    std::string changed = whole;
    changed[place] ^= 1;
    for (const std::string& bytes : {changed, whole.substr(0, place)}) {
      folder.write("bad.gsc", bytes);
      expect_failure("gasket info bad.gsc --workers 2", 2, "damaged");
    }
  }
  expect_failure("cat g.gsc | gasket info -", 2, "a saved cut");
  expect_failure("gasket info g.gsc --bipartite", 2, "cannot apply");
  expect_failure("gasket partition g.txt --parts 1025", 2, "from 1 to 1024");
  expect_failure("gasket partition g.txt --parts 2 -o g.gz", 2, "plain file");
  expect_failure("gasket partition g.txt --parts 2 --partitioner bipartite", 2, "two sides");
}

TEST_F(Partition, PipesAndArchivesAreDealtToAllWorkers) {
  output("gasket generate kronecker --scale 13 -o big.tsv; gzip -1k big.tsv");
  const std::string job = "gasket color --workers 3 --partitioner hash ";
  const std::string expected = output(job + "big.tsv");
  EXPECT_EQ(output(job + "big.tsv.gz"), expected);
  EXPECT_EQ(output("cat big.tsv | " + job + "- --threads 2"), expected);
  EXPECT_EQ(output("cat big.tsv.gz | " + job + "big.tsv.gz -"), expected);
  expect_failure("(cat big.tsv; echo 5) | " + job + "-", 2, ":131074:");
  EXPECT_EQ(output(R"(printf '\1\0\0\0\2\0\0\0' | gasket wcc - --format bintsv4 --workers 2)"),
            "1\t1\n2\t1\n");
}

}  // namespace
}  // namespace gasket::test
