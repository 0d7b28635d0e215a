#include "apps/shell.hpp"

namespace gasket::test {
namespace {

class SplitOutput : public Shell {
  void SetUp() override { output("gasket generate kronecker --scale 9 -o g.tsv"); }
};

TEST_F(SplitOutput, PartsInTurnAreTheMergedResult) {
  const std::string merged = output("gasket wcc g.tsv");
  output("gasket wcc g.tsv --workers 3 --split-output -o out/");
  EXPECT_EQ(output("LC_ALL=C ls -A out"),
            "_SUCCESS\npart-00000.tsv\npart-00001.tsv\npart-00002.tsv\n");
  EXPECT_EQ(output("cat out/part-*"), merged);
  EXPECT_NE(contents("out/part-00002.tsv"), "");

  output("gasket wcc g.tsv --workers 2 --split-output -o out");
  EXPECT_EQ(output("cat out/part-*"), merged);

  output("gasket wcc g.tsv --workers 2 --split-output -o out.csv.gz");
  EXPECT_TRUE(output("zcat out.csv.gz/part-00001.csv.gz").starts_with("id,"));
}

TEST_F(SplitOutput, LosesNothingAndLeavesNothingHalfDone) {
  const std::string failing = "gasket bfs g.tsv --source nobody --workers 2 --split-output -o out";
  expect_failure(failing, 2, "no vertex");
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));

  const std::string older = output("gasket color g.tsv --split-output -o out; cat out/*");
  expect_failure(failing, 2, "no vertex");
  expect_failure("gasket wcc out --split-output -o out", 2, "is an input");
  expect_failure("gasket wcc out/part-00000.tsv --split-output -o out", 2, "is an input");
  expect_failure("touch out/notes; gasket wcc g.tsv --split-output -o out", 2, "holds notes");
  EXPECT_EQ(output("cat out/*"), older);

  expect_failure("gasket wcc g.tsv --split-output", 2, "needs -o");
  expect_failure("gasket wcc g.tsv --split-output -o new --top 3", 2, "--top");
}

}  // namespace
}  // namespace gasket::test
