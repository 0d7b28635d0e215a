#include <string>

#include "apps/shell.hpp"

namespace gasket::test::k_means_command {
namespace {

class KMeansCommand : public Shell {
 public:
  KMeansCommand() {
    folder.write("points.csv", "name,x,y\na,0,0\nb,10,20\nc,0,1\nd,11,20\n");
    folder.write("start.csv", "y,x\n1,1\n9,9\n");
  }

  const std::string points = "gasket kmeans points.csv --ignore name ";
  const std::string seeds =
      "gasket kmeans '" GASKET_SOURCE_DIR "/datasets/seeds.csv' --ignore id,variety ";
};

TEST_F(KMeansCommand, WritesClustersCentresAndAModel) {
  output(points + "--start-from start.csv -o c.csv --centres m.csv --model m --stats stats.json");
  EXPECT_EQ(contents("c.csv"), "cluster\n0\n1\n0\n1\n");
  EXPECT_EQ(contents("m.csv"), "x,y\n0,0.5\n10.5,20\n");
  EXPECT_EQ(stat("inertia"), 1);
  EXPECT_EQ(output("printf 'y,x\\n19,9\\n1,1\\n' | gasket predict m -"), "1\n0\n");
  EXPECT_EQ(output(points + "--start-from m --workers 3"), "0\n1\n0\n1\n");
}

TEST_F(KMeansCommand, OpensAModelOfVersionOne) {
  output("cp -r '" GASKET_SOURCE_DIR "/tests/apps/saved/kmeans-v1' m");
  EXPECT_EQ(output("gasket predict m points.csv"), "0\n1\n0\n1\n");
  expect_failure("truncate -s 130 m/centres.npy; gasket predict m points.csv", 2, "damaged");
}

TEST_F(KMeansCommand, KeepsTheOrderOfAPipeOnManyWorkers) {
  const std::string job = "seq 60000 | gzip -1 | gasket kmeans - --clusters 4 --iterations 3";
  const std::string alone = output(job);
  EXPECT_TRUE(output(job + " --workers 3 -o all.tsv; cat all.tsv") == alone);
  EXPECT_EQ(output("uniq all.tsv | wc -l; wc -l <all.tsv"), "4\n60000\n");
}

TEST_F(KMeansCommand, ResumesOnOtherWorkersWithTheSameResult) {
  const std::string job = seeds + "--clusters 20 --restarts 3 ";
  const std::string whole = output(job + "--centres whole.tsv");
  const std::string saving = job + "--centres again.tsv --checkpoint saved --checkpoint-every 7";
  EXPECT_EQ(output(saving), whole);
  const Ending resumed = run("rm again.tsv; " + saving + " --workers 3");
  EXPECT_TRUE(holds(resumed.err, "resuming from")) << resumed.err;
  EXPECT_EQ(resumed.out, whole);
  EXPECT_EQ(contents("again.tsv"), contents("whole.tsv"));
}

TEST_F(KMeansCommand, DoesNotResumeFromOtherCentres) {
  const std::string job = points + "--start-from start.csv --checkpoint saved --checkpoint-every 1";
  output(job);
  expect_failure("echo 5,5 >>start.csv; " + job, 2, "another");
}

TEST_F(KMeansCommand, SavesItsModelThoughThePipeCloses) {
  run("seq 200000 | gasket kmeans - --clusters 2 --iterations 1 --model m | head -1");
  EXPECT_TRUE(holds(contents("m/model.json"), "kmeans"));
}

TEST_F(KMeansCommand, SaysWhatIsWrongAndLosesNothing) {
  expect_failure(points, 2, "--clusters K");
  expect_failure("gasket kmeans points.csv --clusters 2", 2, "points.csv:2: column 'name' is 'a'");
  expect_failure(points + "--clusters 5", 2, "5 clusters need as many rows, but there are 4");
  expect_failure(points + "--clusters 3 --start-from start.csv", 2, "gives 2 centres");
  expect_failure(points + "--clusters 2 --engine async", 2, "--engine sync");
  expect_failure(points + "--clusters 2 --centres points.csv", 2, "would be lost");
  expect_failure(points + "--start-from start.csv -o start.csv", 2, "would be lost");
  expect_failure(points + "--clusters 2 --centres same -o ./same", 2, "same file");
  expect_failure(points + "--clusters 2 --model .", 2, "not a model");
  expect_failure("mkdir m; " + points + "--clusters 2 --model m -o m/c.csv", 2, "would be lost");
  EXPECT_TRUE(holds(run("printf 'x,y\\n1,2\\n,\\n3,4\\n' | gasket kmeans - --clusters 1").err,
                    "skipping 1 empty row"));
  EXPECT_TRUE(holds(run("yes 5 | head -9 | gasket kmeans - --clusters 2").err, "1 distinct row"));
}

}  // namespace
}  // namespace gasket::test::k_means_command
