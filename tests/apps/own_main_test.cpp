#include <gasket/apps/command.hpp>
#include <gasket/engine/operations.hpp>

#include <vector>

#include "apps/shell.hpp"

namespace gasket::test {
namespace {

class OwnMain : public Shell {
 protected:
  /// A user's program that writes each edge's weight times --factor. Returns its exit status.
  int scale_weights(std::vector<std::string> arguments) const {
    double factor = 1;
    const auto job = [&](Task& task) {
      const EdgeData<double> weights = edge_weights(task.graph());
      task.write("scaled", map_edges(task.graph(), [&](const LocalEdge& edge) {
                   return factor * weights[edge];
                 }));
    };
    arguments.insert(arguments.begin(), {"scale", input_, "--quiet"});
    std::vector<const char*> argv;
    argv.reserve(arguments.size());
    for (const std::string& argument : arguments) argv.push_back(argument.c_str());
    return run_main(static_cast<int>(argv.size()), argv.data(),
                    {"scale", "", {{"--factor", &factor, ""}}, job});
  }

 private:
  std::string input_ =
      folder.write("in.csv", "from,to,weight\nc,a,4\nb,c,2\na,c,3\na,b,1\na,b,0.5\n");
};

TEST_F(OwnMain, WritesEdgesInIdOrderOnAnyWorkers) {
  for (const char* workers : {"3", "1"}) {
    ASSERT_EQ(scale_weights({"--factor", "2", "--workers", workers, "-o", folder / "out.csv"}), 0);
    EXPECT_EQ(contents("out.csv"), "source,target,scaled\na,b,3\na,c,6\nb,c,4\nc,a,8\n");
  }
}

TEST_F(OwnMain, RefusesTheTopOfEdges) { EXPECT_EQ(scale_weights({"--top", "1"}), 2); }

}  // namespace
}  // namespace gasket::test
